#!/bin/bash
# What goes into a trace.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"

for program in "runtime serial" "waiting queue" "waiting lock" bfs; do
    for run in first second; do
        # shellcheck disable=SC2086 # a program and its argument
        expect 0 gsim-trace record -o $run.gtrace -- "$programs"/$program
        mv out $run.out
    done
    same first.gtrace second.gtrace
    same first.out second.out
done

expect 0 gsim-trace record --set gpu.sms=20 --set l2.size=10MiB -o small.gtrace -- "$programs/runtime"
has out '^20 SMs and 10485760 bytes of L2$' '^printed:  3.14 0x10000000000 B -7 \|$'
expect 0 test "$(grep -c cudaIpcGetMemHandle err)" = 1

# chooses GRID_SIZES OPTION...
chooses() {
    local grids=$1
    shift
    expect 0 gsim-run --json - "$@" -- "$programs/launches"
    holds "[.kernels[].grid[0]] == [$grids]"
}

chooses 1,2,3,4,5,6
chooses 2,4,6 --kernel 'raise_by<100>'
chooses 1,3,5 --kernel 'ILi1E'
chooses 1,2 --first
chooses 3,4 --profiler-range
chooses 4 --kernel 100 --skip 1 --count 1
has err PASS
chooses 2,3 --skip 1 --count 2 --kill
! grep -q PASS err || fail "--kill did not end the program"
expect 1 gsim-trace record --first --drop-others -o dropped.gtrace -- "$programs/launches"
has out FAIL
chooses '' --kernel absent
has err 'no kernel launch was recorded'
refused 'malformed' gsim-run --kernel '(' -- "$programs/launches"

# In two streams, each with half of the work, it takes about half as long.
expect 0 gsim-run --json - -- "$programs/launches"
one_stream=$(jq .cycles out)
expect 0 gsim-run --json - -- "$programs/launches" streams
holds ".cycles > 0.45 * $one_stream and .cycles < 0.6 * $one_stream"

# Timing a program as it is recorded gives what its whole trace gives, also when a launch that
# overlaps earlier ones comes after those have been timed.
for program in bfs "launches streams" "launches streams slowly"; do
    # shellcheck disable=SC2086 # a program and its arguments
    expect 0 gsim-run --json - -- "$programs"/$program
    jq 'del(.host)' out >live.json
    # shellcheck disable=SC2086
    expect 0 gsim-trace record -o whole.gtrace -- "$programs"/$program
    expect 0 gsim-run --json - whole.gtrace
    jq 'del(.host)' out >whole.json
    same live.json whole.json
done
