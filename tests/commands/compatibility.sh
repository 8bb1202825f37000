#!/bin/bash
# What earlier versions wrote and offered still works. Add to tests/compatibility/, but never change it.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
stored=$root/tests/compatibility

expect 0 "$build/tests/first_program"

# These counts follow from a trace alone, whatever the timing model does.
while read -r trace counts; do
    expect 0 gsim-run --detail --json - "$stored/$trace"
    holds "[(.kernels | length), .blocks, .warp_instructions, .thread_instructions, .l1_read_sectors, .bulk_bytes, ([.listings[].ptx_lines[] | select(.text != \"\")] | length)] == $counts"
done < <(cat "$stored"/traces*.txt)

# Every kind of command and edge.
expect 0 gsim-run --json - --timeline timeline.json "$stored/commands.gtrace"
holds '[.copies[] | [.kind, .bytes]] == [["host_to_device", 1024], ["fill", 4], ["device_to_device", 1024], ["device_to_host", 1024]]'
holds '[.kernels[] | [.code, .stream, .depends_on_timing, .in_graph]] == [["ptx", 1, false, false], ["ptx", 1, false, false], ["ptx", 2, true, false], ["ptx", 1, false, true]]'
holds '.kernels[1].start_cycle < .kernels[0].cycles and .copies[0].start_cycle < 0'
cp timeline.json out
holds '[.traceEvents[] | select(.cat == "copy") | .args.bytes] == [1024, 4, 1024, 1024]'
expect 0 gsim-trace dump "$stored/commands.gtrace"
has out 'launch, carve-out 50%' 'after the trigger of 4' 'priority 5' 'host function' 'poll; after 8' '1 graph launch' 'reset'

expect 0 gsim-run --config "$stored/every_key.cfg" --detail --compare --profile --json - "$stored/imported.gtrace"
holds '.config["gpu.sms"] == 114 and .config["clock.core"] == 1755'
{
    jq -r 'paths | map(strings) | "json " + join("/")' out
    nm -D --defined-only "$build/lib/libgsim.so" | awk '{ print "function " $3 }'
    for command in gsim-run gsim-trace gsim-sweep; do $command --help | grep -oE -- '--[a-z-]+' | sed "s/^/$command /"; done
} | LC_ALL=C sort -u >offered
LC_ALL=C comm -23 "$stored/interface.txt" offered >lost
[[ ! -s lost ]] || fail "these are gone: $(cat lost)"

# Stored results are read whole, and serve as a baseline.
expect 0 gsim-run --detail --beside "$stored/results.json" "$stored/lock.gtrace"
has out '442787 .*count_under_lock|count_under_lock .*442787'
expect 1 gsim-run --set l2.latency=2000 --baseline "$stored/results.json" "$stored/lock.gtrace"
has err count_under_lock

{ head -c 8 "$stored/lock.gtrace" && printf '\377' && tail -c +10 "$stored/lock.gtrace"; } >newer.gtrace
refused 'format version 255.*newer' gsim-run newer.gtrace
