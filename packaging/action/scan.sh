#!/usr/bin/env bash
# Runs hotloop with the inputs of action.yml.
set -euo pipefail

reports=$INPUT_REPORTS
mkdir -p "$reports"
command=(
  hotloop --format github
  --output "json=$reports/hotloop.json"
  --output "html=$reports/hotloop.html"
  --output "sarif=$reports/hotloop.sarif"
  --output "junit=$reports/junit_hotloop.xml"
  ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"}
  ${INPUT_MAX_NOOP_RATE:+"--max-noop-rate=$INPUT_MAX_NOOP_RATE"}
  ${INPUT_BASELINE:+"--baseline=$INPUT_BASELINE"}
  ${INPUT_CONFIG:+"--config=$INPUT_CONFIG"}
)

# Globs are hotloop's to expand.
set -o noglob
for argument in ${INPUT_ARGS:-}; do command+=("$argument"); done
command+=(--)
while read -r path; do
  if [[ -n $path ]]; then command+=("$path"); fi
done <<<"${INPUT_PATHS//$'\r'/}"

status=0
"${command[@]}" </dev/null || status=$?
echo "status=$status" >>"$GITHUB_OUTPUT"
exit "$status"
