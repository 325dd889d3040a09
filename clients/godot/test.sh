#!/usr/bin/env bash
# Lints and builds the Godot add-on, and tests it and the demo in the real engine. Usage: test.sh PATH_TO_ERGO [NAME]...
set -euo pipefail
ergo=$(realpath "${1:?usage: test.sh PATH_TO_ERGO}")
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../../.ci/tools.sh"
cd "$ROOT/clients/godot"

need_debian xvfb xauth openssl
need_conda python-lint ruff mypy
need_gdtoolkit
gdlint demo/*.gd tests
gdformat --check demo/*.gd tests
ruff check -q --no-cache tests
ruff format -q --no-cache --check tests

PROFILE=dev ./install.sh demo --quiet
cargo fmt --check
cargo clippy -q --target-dir "$ROOT/target" -- -D warnings
cargo clippy -q --target-dir "$ROOT/target" --no-default-features -- -D warnings

./godot.sh --version
PYTHONPATH=../conformance python3 -B tests/run.py "$ergo" "${@:2}"
