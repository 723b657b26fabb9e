#!/usr/bin/env bash
# Peak memory and CPU time of --follow on a pipe, at each number of passes.
#
#   benches/follow.sh [BINARY] [PASSES...]
#
# Needs GNU time and jq. Fails if a report does not count every pass.
set -euo pipefail

binary=${1:-target/release/hotloop}
sizes=("${@:2}")
((${#sizes[@]})) || sizes=(1000000 10000000)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# generate PASSES OBJECTS: zap JSON at 100 passes a second, over the objects in turn.
# With 0 objects, each has five passes and never comes back.
generate() {
  awk -v passes="$1" -v objects="$2" 'BEGIN {
    for (n = 0; n < passes; n++) {
      keys = sprintf("\"controller\":\"kiln\",\"namespace\":\"shop\",\"name\":\"kiln%d\",\"reconcileID\":\"id-%d\"",
                     objects ? n % objects : n / 5, n)
      at = sprintf("%d.%02d", 1767225600 + n / 100, n % 100)
      printf "{\"level\":\"info\",\"ts\":%s1,\"msg\":\"Reconciling\",%s}\n", at, keys
      printf "{\"level\":\"info\",\"ts\":%s5,\"msg\":\"Kiln is up to date\",%s}\n", at, keys
    }
  }'
}

echo "| Objects | Passes | Peak memory | CPU time | Findings |"
echo "|---|---|---|---|---|"
for objects in 1 1000 0; do
  for passes in "${sizes[@]}"; do
    generate "$passes" "$objects" |
      command time --format '%M %U %S' --output "$scratch/usage" \
        "$binary" --follow --fail-on never 2>/dev/null | tail -n 1 >"$scratch/report"
    jq --exit-status ".summary.reconciles == $passes" "$scratch/report" >/dev/null
    awk -v objects="$objects" -v passes="$passes" -v findings="$(jq '.findings | length' "$scratch/report")" '{
      printf "| %s | %d | %.0f MB | %.1f s | %d |\n", objects ? objects : "a new one every 5 passes", passes, $1 / 1000, $2 + $3, findings
    }' "$scratch/usage"
  done
done
