#!/usr/bin/env bash
# Tests every client, against a real server and in-process. Usage: test.sh [PATH_TO_ERGO]
set -euo pipefail
ergo=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."
[ -n "$ergo" ] || cargo build -q --workspace --bins

for language in rust python cpp csharp godot constants; do
  echo "== $language (at $SECONDS s)"
  "clients/$language/test.sh" "${ergo:-target/debug/ergo}"
done
