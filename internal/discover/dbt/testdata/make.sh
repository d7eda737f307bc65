#!/bin/sh
# Usage: make.sh DBT TARGET OUTPUT. See README.md.
set -eu
export DO_NOT_TRACK=1 DBT_SEND_ANONYMOUS_USAGE_STATS=false DBT_VERSION_CHECK=false
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$(dirname "$0")/project/." "$copy"
(cd "$copy" && "$1" deps && "$1" parse --target "$2")
jq -c 'del(.macros, .docs, .nodes[].root_path)' "$copy/target/manifest.json" | gzip -9n >"$3"
