#!/usr/bin/env bash
# Lints, builds, installs and tests the Python client, against a real server and in-process.
# Usage: clients/python/test.sh PATH_TO_ERGO
set -euo pipefail

ERGO_BINARY=$(realpath "${1:?usage: test.sh PATH_TO_ERGO}")
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../../.ci/tools.sh"
here=$ROOT/clients/python
cache=$ROOT/target/clients/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export ERGO_BINARY PYTHONDONTWRITEBYTECODE=1 PIP_DISABLE_PIP_VERSION_CHECK=1 RUFF_NO_CACHE=true
# Unoptimised, and where the dependencies have been built already.
export MATURIN_PEP517_ARGS="--profile dev --strip" CARGO_TARGET_DIR=$ROOT/target
unset PYTHONPATH
dev=$cache/venv/bin/python

step() { printf '== python: %s (at %d s)\n' "$1" "$SECONDS"; }

# Runs the example in-process, and then it and the release's against a server that lives as long as its input is open.
check_examples() (
    "$1" "$here/examples/guard.py" | diff "$here/tests/guard.txt" -
    coproc server { "$ERGO_BINARY" serve --in-memory --listen 127.0.0.1:0 --http 127.0.0.1:0 --until-stdin-ends --set log=error; }
    read -r _ address <&"${server[0]}"
    for example in {"$ROOT","$ROOT/target/released"}/clients/python/examples/guard.py; do
        "$1" "$example" "$address" | diff "$here/tests/guard.txt" -
    done
)

step "tools"
need_release
"$dev" -m pip --version >/dev/null 2>&1 || python3 -m venv --clear "$cache/venv"
"$dev" -m pip install --quiet -r "$here/requirements-dev.txt"

step "lint and types"
cd "$ROOT"
"$dev" -m ruff check clients/python clients/conformance
"$dev" -m ruff format --check clients/python clients/conformance
"$dev" -m mypy --strict --cache-dir "$cache/mypy" clients/python/{src,examples,tools} clients/conformance/*.py

cd "$scratch"
step "the wheel, with the oldest dependencies"
"$dev" -m pip wheel --quiet --no-deps --wheel-dir dist "$here"
python3 -m venv --without-pip oldest
"$dev" -m pip --python oldest/bin/python install --quiet --no-compile -c "$here/tests/oldest.txt" dist/*-cp310-abi3-*.whl pytest
test -f oldest/lib/python*/site-packages/ergo_client/py.typed
check_examples oldest/bin/python
oldest/bin/python -m pytest -q -p no:cacheprovider "$here/tests"

step "a git URL, with current dependencies"
snapshot "$scratch/copy"
"$dev" -m pip install --quiet --no-deps --target from-git "git+file://$scratch/copy#subdirectory=clients/python"
export PYTHONPATH=$scratch/from-git
MYPYPATH=$here/src "$dev" -m mypy.stubtest ergo_client._native
check_examples "$dev"
"$dev" -m pytest -q -p no:cacheprovider "$here/tests"

step "conformance"
"$dev" "$ROOT/clients/conformance/run.py" --ergo "$ERGO_BINARY" -- "$dev" "$here/tools/conformance.py"
