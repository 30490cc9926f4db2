#!/bin/sh
# Fails if any one benchmark allocates over 5% more than at a git ref, or if they are proved slower in all.
# Usage: budget.sh BASE BENCHMARK PACKAGE, as in: budget.sh origin/main Parse ./parser
set -eu
status=0
gotoll prove --base "$1" --budget 'alloc.bytes/op<=+5%' --out toll.md test -bench "$2" "$3" || status=$?
if [ -f toll.md ]; then tee -a "${GITHUB_STEP_SUMMARY:-/dev/null}" <toll.md; fi
exit $status
