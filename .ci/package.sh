#!/usr/bin/env bash
# Builds a release for this machine, in target/packages. It needs Rust 1.94, and Python with pip.
# PROFILE=dev packs the unoptimised builds, to try the script.
set -euo pipefail
cd "$(dirname "$0")/.."
export PROFILE=${PROFILE:-release} CARGO_TARGET_DIR=$PWD/target
python=$(command -v python3 || command -v python)
built=target/${PROFILE/#dev/debug}
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
name=$version-$(rustc --print host-tuple)
packages=$PWD/target/packages
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$packages"
mkdir -p "$packages" "$work"/{ergo,c/include,c/lib,godot,unity/package/Plugins}

# copy FOLDER FILE...: those of the files that this system has, which must be some.
copy() {
  local file found=()
  for file in "${@:2}"; do [ ! -f "$file" ] || found+=("$file"); done
  cp "${found[@]}" "$1"
}

# pack FOLDER FORMAT NAME
pack() { "$python" -c 'import shutil, sys; shutil.make_archive(*sys.argv[1:])' "$packages/$3-$name" "$2" "$work/$1"; }

cargo build --locked --profile "$PROFILE" -p ergo-arbiter -p ergo-c --features ergo-c/inspector
shared=("$built"/{libergo_c.so,libergo_c.dylib,ergo_c.dll})

copy "$work/ergo" "$built"/ergo "$built"/ergo.exe LICENSE-*
pack ergo gztar ergo

cp clients/c/include/ergo.h "$work/c/include"
cp LICENSE-* "$work/c"
copy "$work/c/lib" "${shared[@]}" "$built"/{libergo_c.a,ergo_c.lib,ergo_c.dll.lib}
pack c gztar ergo-c

# Unity ignores whatever has no .meta file in a package.
unity=$work/unity/package
cp -r clients/csharp/{Runtime,Samples~,package.json,README.md} clients/csharp/{Runtime,package.json,README.md}.meta "$unity"
copy "$unity/Plugins" "${shared[@]}"
for asset in "$unity/Plugins" "$unity"/Plugins/*; do
  printf 'fileFormatVersion: 2\nguid: %s\n' "$(git hash-object --stdin <<<"ergo ${asset##*/}" | cut -c1-32)" >"$asset.meta"
done
tar -cz -C "$work/unity" package >"$packages/ergo-unity-$name.tgz"

clients/godot/install.sh "$work/godot"
rm -r "$work/godot/.godot"
pack godot zip ergo-godot

MATURIN_PEP517_ARGS="--profile $PROFILE --strip" "$python" -m pip wheel --quiet --no-deps --wheel-dir "$packages" clients/python
ls -sh1 "$packages"
