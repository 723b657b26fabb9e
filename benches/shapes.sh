#!/usr/bin/env bash
# Times a scan of logs with extreme shapes, each at two sizes, to show that time keeps step with size.
#
#   benches/shapes.sh [WORK-DIR]
#
# Needs GNU time, and 2 GB of disk. $HOTLOOP is the binary.
set -euo pipefail

hotloop=${HOTLOOP:-target/release/hotloop}
log=${1:-target}/shape.log
trap 'rm -f "$log"' EXIT

# measure NAME PASSES OBJECTS: zap JSON at 50 passes a second, one line each, over the objects in turn.
measure() {
  awk -v passes="$2" -v objects="$3" 'BEGIN {
    for (pass = 0; pass < passes; pass++)
      printf "{\"level\":\"info\",\"ts\":%.2f,\"msg\":\"Reconciling Gadget\",\"controller\":\"gadget\",\"namespace\":\"shop\",\"name\":\"web-app-%d\",\"reconcileID\":\"%08x-0000-4000-a000-000000000000\"}\n", 1741082400 + pass / 50, pass % objects, pass
  }' >"$log"
  # Exit status 1 is a verdict; only 2 is a failure.
  { env time --quiet --format "$1, $(($(stat --format %s "$log") / 1000000)) MB: %e s, %M KiB" \
    "$hotloop" --format json "$log" 2>&1 >/dev/null || (($? == 1)); } | tail --lines 1
}

measure '100,000 objects' 300000 100000
measure '1,000,000 objects' 3000000 1000000
measure 'one object, 1,000,000 passes' 1000000 1
measure 'one object, 10,000,000 passes' 10000000 1
