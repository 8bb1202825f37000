#!/bin/bash
# The report finds each workload's known cause. A small GPU makes small sizes behave as large ones.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
printf '%s\n' gpu.sms=8 gpu.gpcs=2 l2.slices=6 l2.size=1MiB dram.channels=4 launch.latency=100 launch.cold_latency=0 >small.cfg

# bound_by CAUSE PROGRAM ARGUMENTS...
bound_by() {
    expect 0 gsim-run --config small.cfg --cold --detail --json results.json -- "$programs/$2" "${@:3}"
    tail -n 1 out >last
    has last "is bound by $1"
    cp results.json out
}

bound_by 'uncoalesced stores: each touches 32.0 sectors where 4.0' transpose 256 0
holds '.listings[0].ptx_lines | max_by(.sectors).text | startswith("st.global")'
bound_by 'shared-memory bank conflicts' transpose 256 1
# Each warp's column of 32 words lies in one bank.
holds '.shared_conflict_passes == 256 * 256 / 32 * 31'
bound_by '' transpose 256 2
holds '.shared_conflict_passes == 0 and .kernels[0].bottleneck != "bank_conflicts"'
bound_by 'DRAM bandwidth' saxpy 262144
holds '.stall_long_scoreboard > .warp_cycles / 2'
bound_by 'scattered loads' list_ranking 65536 0 1
bound_by 'arithmetic, on too few warps' nbody 512
bound_by 'arithmetic: the FP32 pipes' nbody 2048
holds '.stall_long_scoreboard < .warp_cycles / 10'

expect 0 gsim-run --detail --html page.html --json - -- "$programs/transpose_with_lines" 256 0
holds '.listings[0].source_lines | max_by(.sectors) | (.file | endswith("transpose.cu")) and (.source | contains("out["))'
holds '.warp_cycles == ([.listings[0].source_lines[].warp_cycles] | add)'
has page.html 'transpose.cu:[0-9]+' '× the ideal'
