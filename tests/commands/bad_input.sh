#!/bin/bash
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
sample=$traces/sgemm_tiled.gtrace

refused 'absent.gtrace: No such file' gsim-run absent.gtrace
refused 'absent.cfg: No such file' gsim-run --config absent.cfg "$sample"
refused 'cannot write no/such.json' gsim-run --json no/such.json "$sample"

head -c 5000 "$sample" >cut.gtrace
{ head -c 5000 "$sample" && printf 'gsim' && tail -c +5005 "$sample"; } >changed.gtrace
: >empty.gtrace
for command in gsim-run "gsim-trace info" "gsim-trace dump"; do
    # shellcheck disable=SC2086 # several words
    {
        refused 'cut.gtrace.*(cut short|damaged)' $command cut.gtrace
        refused 'changed.gtrace.*checksum' $command changed.gtrace
        refused 'empty.gtrace' $command empty.gtrace
        refused 'LICENSE.*not a .*trace' $command "$root/LICENSE"
    }
done

refused "l2.sise.*l2.size" gsim-run --set l2.sise=5MiB "$sample"
refused 'gpu.sms' gsim-run --set gpu.sms=0 "$sample"
refused 'l2.size' gsim-run --set l2.size=1,5MiB "$sample"
refused 'KEY=VALUE' gsim-run --set l2.size "$sample"
printf '[l2]\n\nways = many\n' >bad.cfg
refused 'bad.cfg:3: .*l2.ways' gsim-run --config bad.cfg "$sample"
refused 'sgemm.*(fit|registers)' gsim-run --set sm.registers=4096 "$sample"

refused 'threads needs a whole number' gsim-run --threads 0 "$sample"
refused 'window or cycle' gsim-run --sync never "$sample"
refused 'either a trace' gsim-run
refused 'must be record, ptx' gsim-trace play

gsim-run "$sample" >/dev/full 2>err && fail "a full disk went unnoticed"
has err 'No space left'
