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
done <"$stored/traces.txt"

expect 0 gsim-run --config "$stored/every_key.cfg" --detail --compare --profile --json - "$stored/imported.gtrace"
holds '.config["gpu.sms"] == 114 and .config["clock.core"] == 1755'
{
    jq -r 'paths | map(strings) | "json " + join("/")' out
    nm -D --defined-only "$build/lib/libgsim.so" | awk '{ print "function " $3 }'
    for command in gsim-run gsim-trace gsim-sweep; do $command --help | grep -oE -- '--[a-z-]+' | sed "s/^/$command /"; done
} | LC_ALL=C sort -u >offered
LC_ALL=C comm -23 "$stored/interface.txt" offered >lost
[[ ! -s lost ]] || fail "these are gone: $(cat lost)"

{ head -c 8 "$stored/lock.gtrace" && printf '\377' && tail -c +10 "$stored/lock.gtrace"; } >newer.gtrace
refused 'format version 255.*newer' gsim-run newer.gtrace
