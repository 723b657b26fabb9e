#!/usr/bin/env bash
# Packs a binary with its licence, man page and completions as FOLDER/hotloop-PLATFORM.tar.gz.
#
#   packaging/archive.sh BINARY PLATFORM FOLDER
set -euo pipefail

binary=$1 archive=hotloop-$2.tar.gz folder=$3
repository=$(dirname "${BASH_SOURCE[0]}")/..
stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT

cp "$binary" "$stage/hotloop"
cp "$repository/LICENSE" "$stage"
"$binary" man >"$stage/hotloop.1"
mkdir -p "$stage/completions" "$folder"
"$binary" completions bash >"$stage/completions/hotloop.bash"
"$binary" completions zsh >"$stage/completions/_hotloop"
"$binary" completions fish >"$stage/completions/hotloop.fish"
tar --create --gzip --file "$folder/$archive" --directory "$stage" hotloop LICENSE hotloop.1 completions
cd "$folder"
shasum --algorithm 256 "$archive" >"$archive.sha256"
