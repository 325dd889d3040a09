#!/usr/bin/env bash
# Runs the shared traces with the Rust client, and its example from outside the checkout. Usage: test.sh SERVER_BINARY
set -euo pipefail

ergo=$(realpath "${1:?usage: test.sh SERVER_BINARY}")
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../../.ci/tools.sh"
cd "$ROOT"
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

cargo build -q --workspace --bins
python3 -B clients/conformance/run.py --ergo "$ergo" -- target/debug/ergo-conformance

# Usage: run_game NAME SOURCE, with its dependencies on standard input.
run_game() {
  cargo init -q --vcs none "$outside/$1"
  cp "$2" "$outside/$1/src/main.rs"
  cp Cargo.lock "$outside/$1"
  cat - <(printf '[profile.dev.package."*"]\ndebug = false\n') >>"$outside/$1/Cargo.toml"
  cargo run -q --manifest-path "$outside/$1/Cargo.toml" --target-dir target -- "$address" | diff clients/cpp/tests/guard.expected -
}

coproc server { exec "$ergo" serve --in-memory --until-stdin-ends --listen=127.0.0.1:0 --http=127.0.0.1:0 --set=log=warn; }
read -r _ address <&"${server[0]}"

cargo package -q -p ergo-proto -p ergo-client-core -p ergo-client --no-verify --allow-dirty --target-dir "$outside"
for crate in "$outside"/package/*.crate; do tar -xzf "$crate" -C "$outside"; done
client=$(echo "$outside"/ergo-client-[0-9]*/)
packages="ergo-client = { path = '$client' }
[patch.crates-io]
ergo-client-core = { path = '$(echo "$outside"/ergo-client-core-*/)' }
ergo-proto = { path = '$(echo "$outside"/ergo-proto-*/)' }"
run_game packaged "$client/examples/guard.rs" <<<"$packages"
need_release
run_game released target/released/clients/rust/examples/guard.rs <<<"$packages"

snapshot "$outside/repository"
run_game from-git clients/rust/examples/guard.rs <<<"ergo-client = { git = 'file://$outside/repository' }"
