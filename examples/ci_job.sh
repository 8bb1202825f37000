#!/bin/sh
# A CI job for a CUDA project: fails when a kernel gets more than 2% slower than the stored result.
# It needs no GPU, and since cycles are exact it never fails by chance.
#   ci_job.sh [--accept] cycles.json -- ./app [arguments]     or a trace in place of the program
# --accept stores the present result, to be committed.
set -eu

if [ "$1" = --accept ]; then
    stored=$2
    shift 2
    exec gsim-run --json "$stored" "$@"
fi
stored=$1
shift
exec gsim-run --baseline "$stored" --tolerance "${TOLERANCE:-2%}" "$@"
