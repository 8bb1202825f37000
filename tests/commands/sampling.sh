#!/bin/bash
# --sample on a live program, and what it leaves in each output.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
small=(--set gpu.sms=2 --set l2.slices=4 --set dram.channels=4 --set l2.size=1MiB)
program=(-- "$programs/sampled")

expect 0 gsim-run "${small[@]}" --detail --json whole.json "${program[@]}"
whole=$(jq .cycles whole.json)
expect 0 gsim-run "${small[@]}" --sample --threads 3 --compare --json - --csv rows.csv --html page.html --timeline timeline.json "${program[@]}"
cp out sampled.json
seen=$(sed -n 's/ us$//p' err)
holds ".host.identical and .cycles_low <= $whole and $whole <= .cycles_high and .cycles_high < 1.02 * .cycles"
holds "(.microseconds / $seen - 1 | fabs) < 0.02"
holds ".warp_instructions == $(jq .warp_instructions whole.json) and .skipped_blocks > 0.4 * .blocks"
holds '.kernels[0] | .estimated and .skipped_blocks < .blocks and .cycles_low < .cycles'
holds '[.kernels[] | select(.skipped_blocks == .blocks)] | length > 30'
holds '.kernels[1] | (.estimated | not) and .cycles_low == .cycles and .cycles_high == .cycles'
holds '([.listings[0].ptx_lines[].warp_instructions] | add) / .warp_instructions - 1 | fabs < 0.001'
has rows.csv 'estimated,cycles_low,cycles_high'
has page.html '95% interval'
has timeline.json '"estimated":true'
jq -e 'has("cycles_low") | not' whole.json >/dev/null || fail "a whole run has an interval"

# A width follows an "=" or a space, and a trace is sampled as its program is.
expect 0 gsim-trace record "${small[@]}" -o sampled.gtrace "${program[@]}"
expect 0 gsim-run "${small[@]}" --sample 0.5% --json - sampled.gtrace
holds ".sample_width == 0.005 and .estimated and .cycles_high < 1.005 * .cycles and (.cycles / $whole - 1 | fabs) < 0.005"
expect 0 gsim-run "${small[@]}" --sample=5% --cold --beside whole.json sampled.gtrace
has out '95% interval'
has out ' ~'
has out '--sample'
for width in 0% 100% 2 x%; do
    expect 2 gsim-run --sample=$width sampled.gtrace
    has err '--sample needs'
done

expect 0 gsim-sweep "${small[@]}" --sample --vary clock.core=1000MHz,2000MHz -o sweep sampled.gtrace
has sweep/results.csv 'cycles_low,cycles_high'
expect 0 gsim-sweep "${small[@]}" --vary clock.core=1000MHz,2000MHz -o sweep sampled.gtrace
has err '0 are already done'

expect 0 gsim-run "${small[@]}" --sample --json - "${program[@]}" race
holds '(.estimated | not) and .kernels[0].depends_on_timing and .cycles_low == .cycles_high'
expect 1 gsim-run "${small[@]}" --sample "${program[@]}" fault
has err 'block .2049'
