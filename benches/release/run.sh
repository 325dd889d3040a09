#!/usr/bin/env bash
# Races today's engine against the released one. It needs the repository's history.
set -euo pipefail
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../../.ci/tools.sh"
cd "$ROOT"
need_release
cp Cargo.lock benches/release/
cargo run -q --release --manifest-path benches/release/Cargo.toml --target-dir target
