#!/usr/bin/env bash
# Checks with the lowest Rust that Cargo.toml allows, and holds both public crates to the release's interface.
set -euo pipefail
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/tools.sh"
cd "$ROOT"

# It reads the documentation that the lowest Rust writes, so the two are raised together.
CHECKER=0.46.0
need_lowest_rust
need_release
checker=$TOOLS/semver-checks-$CHECKER
# Optimised, it would take ten minutes to build.
[ -e "$checker/bin/cargo-semver-checks" ] ||
  cargo install -q --locked --debug --root "$checker" "cargo-semver-checks@$CHECKER" \
    --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0'

rust=$LOWEST_RUST
export RUSTC=$rust/rustc RUSTDOC=$rust/rustdoc CARGO_TARGET_DIR=$ROOT/target/lowest
cargo=$rust/cargo
"$RUSTC" --version | grep "^rustc $LOWEST"
"$cargo" check -q --locked --workspace

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The checker cannot see through a re-export from another crate, such as ergo_client::proto or ergo_client::Decision.
# So it is given a copy of the client with the same core and the same generated module inside.
snapshot "$work"
client=$work/clients/rust/src
cp -r clients/core/src "$client/inner"
mv "$client/inner/"{lib,mod}.rs
sed -i 's/\bcrate::/crate::inner::/g' "$client"/inner/*.rs
sed -i 's/\bergo_client_core::/crate::inner::/' "$client"/*.rs
echo 'mod inner;' >>"$client/lib.rs"
generated=$("$cargo" check -q --locked --workspace --message-format=json |
  python3 -c 'import json, sys; print(*{it["out_dir"] for it in map(json.loads, sys.stdin) if "out_dir" in it and "ergo-proto" in it["package_id"]})')
grep -q '^pub use ergo_proto::v1 as proto;$' "$client/lib.rs"
sed -i '/^#\[doc(inline)\]$/d; /^pub use ergo_proto::v1 as proto;$/d' "$client/lib.rs"
sed -n '/^pub mod v1 {$/,/^}$/{s/pub mod v1/pub mod proto/; s|env!("OUT_DIR")|"'"$generated"'"|; p}' proto/src/lib.rs >>"$client/lib.rs"

# describe FOLDER PACKAGE LIBRARY FILE [FLAG...]
describe() {
  (cd "$1" && RUSTC_BOOTSTRAP=$3 "$cargo" rustdoc -q --locked --lib -p "$2" "${@:5}" -- --cap-lints allow \
    -Z unstable-options --output-format json --document-private-items --document-hidden-items)
  mv "$CARGO_TARGET_DIR/doc/$3.json" "$work/$4"
}

# compare FOLDER PACKAGE LIBRARY [FLAG...]
compare() {
  describe "$ROOT/target/released" "$2" "$3" released.json "${@:4}"
  python3 .ci/open_messages.py "$work/released.json"
  describe "$1" "$2" "$3" today.json "${@:4}"
  "$checker/bin/cargo-semver-checks" semver-checks --release-type minor \
    --baseline-rustdoc "$work/released.json" --current-rustdoc "$work/today.json"
}

compare "$ROOT" ergo-arbiter ergo --no-default-features
compare "$ROOT" ergo-arbiter ergo
compare "$work" ergo-client ergo_client
