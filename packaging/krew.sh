#!/usr/bin/env bash
# Prints the krew manifest of a release, from the checksums that archive.sh left in FOLDER.
#
#   packaging/krew.sh TAG REPOSITORY_URL FOLDER
set -euo pipefail

tag=$1 homepage=$2 folder=$3
edits=(-e '/^#/d' -e "s|@TAG@|$tag|" -e "s|@HOMEPAGE@|$homepage|")
for platform in linux-amd64 linux-arm64 darwin-arm64; do
  read -r sum _ <"$folder/hotloop-$platform.tar.gz.sha256"
  edits+=(-e "s|@$platform@|$sum|")
done
sed "${edits[@]}" "$(dirname "${BASH_SOURCE[0]}")/krew.yaml"
