#!/bin/bash
# gsim-run and gsim-trace on the samples.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
sample=$traces/jacobi.gtrace

expect 0 gsim-run --threads 1 --json - "$sample"
holds '.host.threads == 1 and .host.wall_seconds > 0 and .config["gpu.sms"] == 132'
holds '(.kernels | length) == 4 and .warp_instructions == ([.kernels[].warp_instructions] | add)'
holds '.kernels[0] | (.name | contains("jacobi")) and .cycles > 0 and .dram_read_bytes == 0'
jq 'del(.host)' out >serial

for options in "--threads 8" "--threads 3 --shuffle 7" "--threads 2 --sync cycle" --step-every-cycle --profile; do
    # shellcheck disable=SC2086 # several words
    expect 0 gsim-run $options --json - "$sample"
    jq 'del(.host)' out >other
    same serial other
done

# Each step reads 32768 doubles.
expect 0 gsim-run --cold --json - "$sample"
holds '.cycles == ([.kernels[].cycles] | add) and all(.kernels[]; .dram_read_bytes == 32768 * 8)'

expect 0 gsim-run --compare --json "results é.json" "$sample"
has out '^serial: ' '^parallel: ' '^error: +0%' '^speedup: '
cp "results é.json" out
holds '.host.threads >= 2 and .host.serial_cycles == .cycles and .host.cycle_error == 0 and .host.speedup > 0'

expect 0 gsim-run --threads 2 --profile "$sample"
has out 'cluster_step +interconnect +l2 +dram +trace_reading +other +barrier_wait'

printf '\357\273\277[GPU]\r\n  SMs = 7\r\n\r\nl2.size=3MiB' >small.cfg
expect 0 gsim-run --config small.cfg --set "l2.slices=6" --json - "$sample"
holds '.config["gpu.sms"] == 7 and .config["l2.slices"] == 6'
has err 'timing on 7 SMs, but the program was shown 132'

expect 0 gsim-run --config "$root/configs/h100.cfg" --json - "$sample"
jq 'del(.host)' out >other
same serial other

expect 0 minimal "$sample"
has out "^$(jq .cycles serial) total$"

expect 0 gsim-trace info "$sample"
has out '^launches: +4$' "^warp instructions: +$(jq .warp_instructions serial)$"
expect 0 gsim-trace dump "$sample"
has out 'jacobi_step' 'fp64' 'global'

# An interrupt ends the run by that signal, and spares the file that was there.
echo old >kept.json
expect 130 timeout --preserve-status -s INT 1 gsim-run --step-every-cycle --set clock.dram=10MHz --cold --json kept.json "$traces/sgemm_register.gtrace"
has kept.json '^old$'

expect 0 gsim-run --config h200 "$traces/saxpy.gtrace"
has err 'h200|checked'
expect 0 gsim-run --config h100-base "$traces/saxpy.gtrace"
expect 0 test ! -s err
