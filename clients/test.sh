#!/usr/bin/env bash
# Tests all four clients against a real server. Usage: test.sh [PATH_TO_ERGO]
set -euo pipefail
ergo=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."
cargo build -q --workspace --bins --examples
ergo=${ergo:-$PWD/target/debug/ergo}

echo "== rust"
python3 clients/conformance/run.py --ergo "$ergo" -- target/debug/examples/conformance

# The packaged crates, as the dependencies of a project outside the checkout.
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cargo package -q -p ergo-proto -p ergo-client --no-verify --allow-dirty --target-dir "$outside"
for crate in "$outside"/package/*.crate; do tar -xzf "$crate" -C "$outside"; done
package=$(echo "$outside"/ergo-client-*/)
cargo init -q --vcs none "$outside/game"
cp "$package/examples/guard.rs" "$outside/game/src/main.rs"
cp Cargo.lock "$outside/game"
cat >>"$outside/game/Cargo.toml" <<END
ergo-client = { path = "$package" }
[patch.crates-io]
ergo-proto = { path = "$(echo "$outside"/ergo-proto-*/)" }
[profile.dev.package."*"]
debug = false
END
cargo build -q --manifest-path "$outside/game/Cargo.toml" --target-dir target
coproc server { "$ergo" serve --in-memory --until-stdin-ends --listen=127.0.0.1:0 --http=127.0.0.1:0 --set=log=warn; }
read -r _ address <&"${server[0]}"
target/debug/game "$address" | cut -d' ' -f2,7 | paste -sd' ' |
  diff - <(echo '1: patrol 2: extinguish 4: chase 7: grab 10: extinguish 14: patrol')

for language in python cpp csharp; do
  echo "== $language"
  "clients/$language/test.sh" "$ergo"
done
