#!/usr/bin/env bash
# Shows that the engine decides and saves alike on x86-64, aarch64 and wasm32, and checks it for Windows and macOS.
set -euo pipefail
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../../.ci/tools.sh"
cd "$ROOT/tests/platforms"

SEEDS=(1 2)
ARM=aarch64-unknown-linux-gnu
WASM=wasm32-unknown-unknown
CHECKED=(x86_64-pc-windows-msvc aarch64-apple-darwin)

need_debian qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross lld
command -v node >/dev/null || need_debian nodejs
need_lowest_rust
cp "$ROOT/Cargo.lock" .
cargo clippy -q --target-dir "$ROOT/target" --config profile.dev.opt-level=0 -- -D warnings
cargo fmt --check

export RUSTC=$LOWEST_RUST/rustc CARGO_TARGET_DIR=$ROOT/target/platforms
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_LINKER=wasm-ld
"$LOWEST_RUST/cargo" build -q --target x86_64-unknown-linux-gnu --target $ARM --target $WASM
"$LOWEST_RUST/cargo" check -q "${CHECKED[@]/#/--target=}"

cd "$CARGO_TARGET_DIR"
expected=$(x86_64-unknown-linux-gnu/debug/digest "${SEEDS[@]}")
echo "$expected"
[ "$(sort -u <<<"$expected" | wc -l)" = ${#SEEDS[@]} ]
qemu-aarch64 -L /usr/aarch64-linux-gnu $ARM/debug/digest "${SEEDS[@]}" | diff - <(echo "$expected")
node -e '
  const [file, ...seeds] = process.argv.slice(1);
  const { digest } = new WebAssembly.Instance(new WebAssembly.Module(require("fs").readFileSync(file))).exports;
  for (const seed of seeds) console.log(BigInt.asUintN(64, digest(seed)).toString());
' $WASM/debug/digest.wasm "${SEEDS[@]}" | diff - <(echo "$expected")
echo "aarch64 and wasm32 agree"
