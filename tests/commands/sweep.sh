#!/bin/bash
# gsim-sweep. Further arguments go to it, such as --slurm.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
# shellcheck disable=SC2016 # it must stay text
odd='=it'\''s $(touch hacked) é'
cp "$traces/saxpy.gtrace" a.gtrace
cp "$traces/jacobi.gtrace" "$odd.gtrace"
sweep=(gsim-sweep "${@:2}" --cold --vary 'l2.size=1MiB, 25 MiB' --vary 'clock.dram=500,1.3GHz,2619' -o "deep/$odd" a.gtrace "$odd.gtrace")
table="deep/$odd/results.csv"

expect 0 "${sweep[@]}"
has err '12 points, of which 0'
has "$table" '^trace,l2.size,clock.dram,cycles,' '^a.gtrace,25 MiB,1.3GHz,[0-9]+,' "^\"'=it's "
[[ -z $(find . -name hacked) ]] || fail "a path was run as a command"
tail -n +2 "$table" | while IFS=, read -r trace size clock cycles _; do
    [[ $trace == a.gtrace ]] || trace=$odd.gtrace
    expect 0 gsim-run --cold --set "l2.size=$size" --set "clock.dram=$clock" --json - "$trace"
    holds ".cycles == $cycles"
done
cp "$table" first.csv

# A lost or cut result is done again, and no other.
points=("deep/$odd"/points/*.json)
rm "${points[0]}"
truncate -s 100 "${points[1]}"
expect 0 "${sweep[@]}"
has err 'of which 10 are'
same first.csv "$table"
cp "$traces/reduction.gtrace" a.gtrace
expect 0 "${sweep[@]}"
has err 'of which 6 are'

# A point that cannot run does not stop the others.
expect 1 gsim-sweep "${@:2}" --vary sm.registers=1024,65536 -o failing "$traces/sgemm_tiled.gtrace"
has err '1 of 2 points failed' 'sm.registers=1024: .*registers'
has failing/results.csv ',1024,,.*registers' ',65536,[0-9]+,'

# Killed, it goes on where it was.
long=(gsim-sweep "${@:2}" --jobs 1 --vary 'clock.dram=2000,2001,2002,2003,2004,2005' -o killed "$traces/connected_components.gtrace")
"${long[@]}" 2>/dev/null &
until compgen -G 'killed/points/*.json' >/dev/null || ! kill -0 $!; do sleep 0.02; done
kill -9 $!
wait || true
finished=(killed/points/*.json)
before=$(stat -c %i "${finished[@]}")
expect 0 "${long[@]}"
[[ $before == $(stat -c %i "${finished[@]}") && $(wc -l <killed/results.csv) == 7 ]] || fail "a point was done again, or lost"

(($# == 1)) || exit 0
expect 0 gsim-sweep --set l2.ways=8 --cold --vary l2.size=1MiB --vary clock.dram=500 -o "deep/$odd" a.gtrace
has err 'of which 0 are'
refused "with l2.size=1MiB l1.size=2KiB: l1.size must" gsim-sweep --vary l2.size=1MiB --vary l1.size=256KiB,2KiB -o never a.gtrace
refused "l2.sise.*l2.size" gsim-sweep --vary l2.sise=1MiB -o never a.gtrace
refused 'absent.gtrace' gsim-sweep --vary l2.size=1MiB -o never a.gtrace absent.gtrace
refused 'varied twice' gsim-sweep --vary l2.size=1MiB --vary L2.size=2MiB -o never a.gtrace
[[ ! -e never ]] || fail "a refused sweep made its folder"
