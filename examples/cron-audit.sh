#!/bin/sh
# Audits the tables of ./unreplay.yaml, and keeps the result in ./audits. It prints only if the audit fails.
# Arguments go to the audit: with --fail-on warning, warnings are printed too.
# The ledger that unreplay.yaml names stays in this folder. To have a chat told, put its webhook in ./webhook, for this user's eyes only.
set -eu
if [ -f webhook ]; then
  UNREPLAY_WEBHOOK=$(cat webhook)
  export UNREPLAY_WEBHOOK
fi
mkdir -p audits
run=audits/$(date -u +%Y-%m-%dT%H%M%SZ)

set +e
unreplay audit --quiet --timeout 30m --save "$run.json" "$@" >"$run.txt" 2>&1
status=$?

case $status in
  0) exit 0 ;;
  1) echo "The audit has findings." ;;
  *) echo "The audit did not finish (exit $status), so some tables may be unchecked." ;;
esac
echo
cat "$run.txt"
[ ! -f "$run.json" ] || printf '\nSaved as %s\n' "$PWD/$run.json"
exit "$status"
