#!/usr/bin/env bash
# Times hotloop on compressed logs, a pipe, many small files and many runs, each beside a tool that
# only reads the same input.
#
#   benches/archives.sh LOG [WORK-DIR]
#
# LOG is a zap JSON log of about 500 MB; the other inputs are cut from it and kept in WORK-DIR.
# Needs hyperfine, ripgrep, gzip, zstd and GNU time. $HOTLOOP is the binary.
set -euo pipefail

log=$(realpath "${1:?usage: benches/archives.sh LOG [WORK-DIR]}")
hotloop=$(realpath "${HOTLOOP:-target/release/hotloop}")
work=${2:-target/archives-bench}
mkdir -p "$work"
cd "$work"

# make_runs DIR COUNT: runs in Prow's layout, each with four pods' logs of 400 lines.
make_runs() {
  mkdir -p $(seq --format "$1/%g/pods" "$2")
  awk -v dir="$1" -v runs="$2" '
    (NR - 1) % 400 == 0 {
      close(file); part = (NR - 1) / 400
      if (part == runs * 4) exit
      file = sprintf("%s/%d/pods/shop_operator%d-0_manager.log", dir, part / 4 + 1, part % 4)
    }
    { print > file }' "$log" "$log" "$log" "$log" "$log"
}

if [[ ! -e ready ]]; then
  gzip --stdout "$log" >log.gz
  zstd --quiet --force "$log" -o log.zst
  mkdir -p small
  head --lines 1000000 "$log" | split --lines 20 --suffix-length 4 --additional-suffix .log - small/
  make_runs runs-100 100
  make_runs runs-1000 1000
  tar --create --zstd --file runs-1000.tar.zst runs-1000
  touch ready
fi

# Exit status 1 is a verdict; only 2 is a failure.
scan() { echo "$hotloop --format json $* >/dev/null 2>&1; [ \$? -lt 2 ]"; }
compare() { hyperfine --warmup 1 --runs 5 --style basic "$@"; }

compare -n 'hotloop, gzip' "$(scan log.gz)" -n 'gzip -t' 'gzip -t log.gz'
compare -n 'hotloop, zstd' "$(scan log.zst)" -n 'zstd -t' 'zstd -qt log.zst'
compare -n 'hotloop, pipe' "cat $log | $(scan)" -n 'wc -l, pipe' "cat $log | wc -l"
compare -n 'hotloop, 50,000 files' "$(scan small)" -n 'rg -c' 'rg -c reconcileID small'

for input in runs-100 runs-1000 runs-1000.tar.zst; do
  env time --quiet --format "$input: %e s, %U + %S CPU s, %M KiB" --output measured \
    sh -c "$(scan "$input")"
  cat measured
done
