#!/usr/bin/env bash
# Lints the inspector's pages, and tests them in Chromium. Usage: run.sh PATH_TO_ERGO [-k NAME]
set -euo pipefail
ERGO_BINARY=$(realpath "$1")
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../../.ci/tools.sh"
cd "$ROOT"

need_debian chromium chromium-driver fonts-dejavu-core python3-selenium python3-jsonschema
need_conda web biome=2 ruff
biome ci --error-on-warnings
ruff check -q tests/browser
ruff format -q --check tests/browser
ERGO_BINARY=$ERGO_BINARY /usr/bin/python3 -B -m unittest discover -s tests/browser "${@:2}"
