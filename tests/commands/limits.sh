#!/bin/bash
# Past a limit of docs/limits.md, the refusal comes with little memory and little work.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
sample=$traces/saxpy.gtrace

# A cap on processor time, unlike one on wall time, holds on a busy machine too.
cheaply_refused() { refused "$1" bash -c 'ulimit -v 1000000 -t 2 && exec "$@"' - "${@:2}"; }
repeated() { head -c "$2" /dev/zero | tr '\0' "$1"; }

cheaply_refused 'limit of 768 MiB' gsim-run --set l2.size=8GiB --set l2.ways=1 "$sample"
cheaply_refused 'limit of 768 MiB' gsim-run --set gpu.sms=1024 --set l1.size=16MiB --set l1.ways=1 "$sample"
cheaply_refused 'limit of 768 MiB' gsim-run --set l2.slices=1024 --set dram.channels=1023 --set gpu.gpcs=64 --set icnt.buffer=1024 "$sample"
cheaply_refused 'larger than 1 MiB' gsim-run --config <(repeated '#' 2000000) "$sample"
cheaply_refused 'not UTF-8' gsim-run --config /dev/zero "$sample"
echo 'base = circle.cfg' >circle.cfg
cheaply_refused 'more than 16 deep' gsim-run --config circle.cfg "$sample"
values=$(seq -s, 100 500)
cheaply_refused 'up to 100000 points' gsim-sweep --vary "clock.core=$values" --vary "clock.dram=$values" -o never "$sample"

repeated '[' 100000 >deep.json
cheaply_refused 'deep.json:1: maximum parsing depth' gsim-run deep.json
truncate -s 2G sparse.json
cheaply_refused 'at most 256 MiB' gsim-run sparse.json
cheaply_refused 'at most 1024 MiB' gsim-run --baseline sparse.json "$sample"
cheaply_refused 'at most 64 MiB' gsim-sweep -o never sparse.json
cheaply_refused 'up to 4' gsim-run --with "$sample" --with "$sample" --with "$sample" --with "$sample" "$sample"

# launch_of [PARAMETERS]
launch_of() {
    echo "{\"entry\": \"k\", \"grid\": [1, 1, 1], \"block\": [1024, 1, 1], \"registers_per_thread\": 32, \"parameters\": [${1:-}]}" >launch.json
}
# kernel MESSAGE DECLARATIONS BODY [PARAMETERS]
kernel() {
    printf '.version 8.0\n.target sm_90\n.address_size 64\n%s\n.entry k(%s) {\n%s\nret; }\n' "$2" "${4:+.param .u64 p}" "$3" >kernel.ptx
    launch_of "${4:-}"
    cheaply_refused "$1" gsim-run --code ptx launch.json
}
kernel 'kernel.ptx, line 6: ' '' "$(repeated '{' 100000)$(repeated '}' 100000)"
kernel 'kernel.ptx, line 6: ' '' ".reg .b32 r; mov.b32 r, $(repeated '(' 100000)1$(repeated ')' 100000);"
kernel 'kernel.ptx, line 6: ' '' '.reg .b32 r<4000000000>;'
kernel 'kernel.ptx, line 6: ' '' "$(for name in a b c d; do echo -n ".reg .b32 $name<4000000>; "; done)"
kernel 'kernel.ptx, line 6: ' '' '.local .b8 stack[4000000000];'
kernel 'kernel.ptx, line 4: ' '.global .b8 huge[900000000000] = {1};' ''
truncate -s 2G kernel.ptx
launch_of
cheaply_refused 'at most 1024 MiB' gsim-run launch.json
kernel 'no room' '' '' '{"name": "x", "kind": "buffer", "dtype": "fp64", "count": 9000000000, "fill": {"kind": "hash"}}'

echo '-config circle.config' >circle.config
cheaply_refused 'include each other' gsim-trace import-config -o never.cfg circle.config
gsim-trace import -o /dev/null "$root/tests/accelsim/kernelslist.g" 2>err || { has err 'without libarchive' && exit; }
repeated x 100000000 | gzip -1 >bomb.traceg.gz
cheaply_refused 'bomb.traceg.gz:1: the line is longer' gsim-run bomb.traceg.gz
