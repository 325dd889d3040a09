#!/usr/bin/env bash
# Runs Godot 4 with these arguments: the one that GODOT names, or else Debian's.
# Debian has it only in unstable, so it is unpacked under target/ with its own libraries, and the system is not changed.
set -euo pipefail
[ -z "${GODOT:-}" ] || exec "$GODOT" "$@"
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../../.ci/tools.sh"
folder=$TOOLS/godot
libraries=$folder/root/usr/lib/$(uname -m)-linux-gnu

unpack() {
  need_debian debian-archive-keyring
  rm -rf "$folder"
  mkdir -p "$folder"/{lists/partial,cache/archives/partial,root}
  touch "$folder/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian unstable main" >"$folder/sources.list"
  local apt=(apt-get -qq -o "Dir::State::Lists=$folder/lists" -o "Dir::State::Status=$folder/status" -o "Dir::Cache=$folder/cache"
    -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=/dev/null -o "APT::Sandbox::User=$(id -un)"
    -o Debug::NoLocking=true)
  "${apt[@]}" update
  # The rest are loaded only for a window, which is then drawn with no graphics card.
  "${apt[@]}" install -y --download-only --no-install-recommends godot libgl1 libgl1-mesa-dri libx{cursor1,inerama1,randr2,i6,kbcommon0}
  for package in "$folder"/cache/archives/*.deb; do dpkg -x "$package" "$folder/root"; done
  rm -r "$folder"/{lists,cache}
  touch "$folder/.installed"
}

[ -e "$folder/.installed" ] || unpack >&2
exec "$libraries"/ld-linux-*.so.? --library-path "$libraries:$libraries/pulseaudio" "$folder/root/usr/bin/godot" "$@"
