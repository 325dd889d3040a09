#!/usr/bin/env bash
# Builds the add-on, and puts it in a Godot project's addons/ergo. With no folder, it sets up the demo.
# Usage: clients/godot/install.sh [PROJECT_FOLDER [CARGO_FLAG...]]    PROFILE=dev builds sooner, and runs slower.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
project=${1:-$here/demo}
profile=${PROFILE:-release}
target=${CARGO_TARGET_DIR:-$root/target}
[ -d "$project" ] || { echo "there is no folder $project" >&2; exit 2; }

# So that it has the workspace's versions, and shares its builds.
cp "$root/Cargo.lock" "$here"
cargo build --manifest-path "$here/Cargo.toml" --target-dir "$target" --profile "$profile" "${@:2}"

addon=$project/addons/ergo
mkdir -p "$addon"
cp "$here/ergo.gdextension" "$root"/LICENSE-* "$addon"
for library in "$target/${profile/#dev/debug}"/{libergo_godot.so,libergo_godot.dylib,ergo_godot.dll}; do
  # Unlike cp, it does not write into a file that a running editor has loaded.
  [ ! -e "$library" ] || install "$library" "$addon"
done

# The editor would list it too, but a headless one that does so crashes as it quits.
list=$project/.godot/extension_list.cfg
mkdir -p "$project/.godot"
grep -qs addons/ergo/ "$list" || echo res://addons/ergo/ergo.gdextension >>"$list"

if [ "$project" -ef "$here/demo" ]; then
  mkdir -p "$project/plans"
  cp "$root"/plans/characters/{boss,town_guard,wandering,zone_{boss,guard,mortal,villager,wolf}}.toml "$project/plans"
fi
