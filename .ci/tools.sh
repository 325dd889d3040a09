# Sourced by the test scripts: installs what they need, once.
# shellcheck shell=bash

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TOOLS=${ERGO_TOOLS:-$ROOT/target/tools}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need_debian PACKAGE...
need_debian() {
  [ "$(dpkg-query -W -f='${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)" = $# ] && return
  # Two scripts may be at work, and only one can use apt.
  (
    flock 9
    as_root apt-get -qq update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$@" >/dev/null
  ) 9<"$ROOT/.ci/tools.sh"
}

# need_conda NAME PACKAGE...: installs from conda-forge into a folder called NAME, and puts it last on the path.
need_conda() {
  local prefix=$TOOLS/$1
  shift
  if [ ! -e "$prefix/.installed" ]; then
    command -v micromamba >/dev/null || { echo "this needs micromamba, to install $*" >&2; return 1; }
    flock "$ROOT/.ci/run" micromamba create -q -y -p "$prefix" -c conda-forge "$@" >/dev/null
    touch "$prefix/.installed"
  fi
  PATH=$PATH:$prefix/bin
}

# The lowest Rust that Cargo.toml allows, with the other platforms' libraries. It is not put on the path.
LOWEST=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")
export LOWEST_RUST=$TOOLS/lowest-rust-$LOWEST/bin
need_lowest_rust() {
  (need_conda "lowest-rust-$LOWEST" "rust=$LOWEST" \
    rust-std-{aarch64-unknown-linux-gnu,wasm32-unknown-unknown,x86_64-pc-windows-msvc,aarch64-apple-darwin}"=$LOWEST")
}

# GDScript's parser, linter and formatter.
need_gdtoolkit() {
  local prefix=$TOOLS/gdtoolkit
  [ -e "$prefix/bin/gdparse" ] || { python3 -m venv --clear "$prefix" && "$prefix/bin/pip" install -q 'gdtoolkit==4.*'; }
  PATH=$PATH:$prefix/bin
}

# The commit whose public interface and speed later ones are held to.
RELEASE=fba8df8

# Unpacks that commit in target/released.
need_release() {
  local folder=$ROOT/target/released
  [ "$(cat "$folder/.commit" 2>/dev/null)" != "$RELEASE" ] || return 0
  rm -rf "$folder"
  mkdir -p "$folder"
  git -C "$ROOT" archive "$RELEASE" | tar -x -C "$folder"
  # One build cannot have two packages with the same name and version.
  sed -i 's/version = "0.1.0"/version = "0.1.0-released"/' "$folder/Cargo.toml"
  sed -i '/^name = "ergo-/{n;s/0.1.0/0.1.0-released/}' "$folder/Cargo.lock"
  echo "$RELEASE" >"$folder/.commit"
}

# snippets PAGE LANGUAGE FOLDER EXTENSION: writes each of a page's blocks in that language to a file, and fails if it has none.
snippets() {
  mkdir -p "$3"
  awk -v fence="\`\`\`$2" -v folder="$3" -v extension="$4" '
    /^```$/ { file = "" }
    file { print >file }
    $0 == fence { file = folder "/snippet" ++count "." extension }
    END { exit !count }' "$1"
}

# snapshot FOLDER: makes a git repository of the working tree, to install from.
snapshot() {
  git init -q "$1"
  git -C "$ROOT" ls-files -z --cached --others --exclude-standard | tar -C "$ROOT" --null --ignore-failed-read -T - -c | tar -x -C "$1"
  git -C "$1" -c core.safecrlf=false add -A
  git -C "$1" -c user.name=ci -c user.email=ci@localhost -c commit.gpgsign=false commit -qm snapshot
}
