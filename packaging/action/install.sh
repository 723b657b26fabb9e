#!/usr/bin/env bash
# Puts hotloop on the job's PATH: the release that the action was called at, or else a build of
# the action's own source.
set -euo pipefail

command -v hotloop >/dev/null && exit

root=$RUNNER_TEMP/hotloop
mkdir -p "$root/bin"
case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) platform=linux-amd64 ;;
  Linux-ARM64) platform=linux-arm64 ;;
  macOS-ARM64) platform=darwin-arm64 ;;
  *) platform= ;;
esac

if [[ -n $platform && $REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]]; then
  archive=hotloop-$platform.tar.gz
  release=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$REF
  cd "$root"
  curl --fail --silent --show-error --location --retry 3 --remote-name-all \
    "$release/$archive" "$release/$archive.sha256"
  shasum --algorithm 256 --check "$archive.sha256"
  tar --extract --file "$archive" --directory bin hotloop
else
  cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$root"
fi
echo "$root/bin" >>"$GITHUB_PATH"
