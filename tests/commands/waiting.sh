#!/bin/bash
# Programs whose threads wait for each other are recorded once, and timed on other GPUs.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"

for kind in lock queue scan grid; do
    expect 0 gsim-trace record -o $kind.gtrace -- "$programs/waiting" $kind
    for sms in 1 114 132; do
        if [[ $kind$sms == grid1 ]]; then
            refused 'cooperative' gsim-run --set gpu.sms=$sms $kind.gtrace
            continue
        fi
        expect 0 gsim-run --set gpu.sms=$sms --threads 3 --compare --json - $kind.gtrace
        holds '.event_waits > 0'
    done
    holds '.released_waits == 0'
done

# 320 threads take the lock in turn, and each makes at least two trips to the L2 while it holds it.
expect 0 gsim-run --json - lock.gtrace
holds '.cycles > 320 * 2 * 250'
