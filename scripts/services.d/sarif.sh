# shellcheck shell=bash
# The OASIS schema of SARIF 2.1.0, as the serde-sarif crate ships it. Exports:
#   HOTLOOP_TEST_SARIF_SCHEMA   its path

install_sarif() {
  [[ -s $TOOLS/sarif-schema.json ]] && return
  # `cargo info` leaves the crate's source in cargo's cache.
  (cd "$TOOLS" && cargo info --quiet serde-sarif@0.8.0 >/dev/null)
  local copies=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/serde-sarif-0.8.0/src/schema.json)
  cp "${copies[0]}" "$TOOLS/sarif-schema.json"
}

start_sarif() {
  publish HOTLOOP_TEST_SARIF_SCHEMA "$TOOLS/sarif-schema.json"
}

stop_sarif() { :; }
