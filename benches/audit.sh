#!/usr/bin/env bash
# Times a scan of a 1 GB audit log, at two audit levels, beside DuckDB counting the same writes.
#
#   benches/audit.sh [BYTES]
#
# $HOTLOOP is the binary (by default target/release/hotloop); $PYTHON needs the duckdb package.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
hotloop=${HOTLOOP:-$here/../target/release/hotloop}
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
log=$work/audit.jsonl

# Only the columns that the count needs are declared, which spares DuckDB its schema detection.
query="
  SELECT count(*), sum(writes) FROM (
    SELECT objectRef.resource, objectRef.namespace, objectRef.name, \"user\".username, count(*) AS writes
    FROM read_ndjson('$log', columns = {
      stage: 'VARCHAR', verb: 'VARCHAR', requestURI: 'VARCHAR', \"user\": 'STRUCT(username VARCHAR)',
      objectRef: 'STRUCT(resource VARCHAR, namespace VARCHAR, name VARCHAR)'})
    WHERE stage = 'ResponseComplete' AND verb IN ('create', 'update', 'patch', 'delete')
      AND objectRef.resource NOT IN ('leases', 'events') AND requestURI NOT LIKE '%dryRun=%'
    GROUP BY ALL)"

# measure NAME COMMAND...: prints the best of three runs. Exit status 1 only means findings.
measure() {
  "$python" - "$@" <<'PYTHON'
import os, subprocess, sys, time
runs = []
for _ in range(3):
    start = time.monotonic()
    child = subprocess.Popen(sys.argv[2:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in ((0, 1) if sys.argv[1] == "hotloop" else (0,)):
        sys.exit(f"{sys.argv[1]} failed")
    runs.append((time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
print("  {:8} {:5.2f} s  {:5.2f} s of CPU  {:4.0f} MiB".format(sys.argv[1], *min(runs)))
PYTHON
}

for level in RequestResponse Metadata; do
  "$python" "$here/audit_log.py" "$level" "${1:-1000000000}" >"$log"
  echo "$level, $(wc -l <"$log") events:"
  measure hotloop "$hotloop" --format json "$log"
  measure duckdb "$python" -c 'import duckdb, sys; print(duckdb.sql(sys.argv[1]).fetchall())' "$query"
done
