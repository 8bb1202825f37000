#!/bin/bash
# Files as people save them read like clean ones. import.sh does the same for Accel-Sim's.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
folder="my résumé"
mkdir "$folder"

# With a byte-order mark, CRLF, tabs, indentation, blank lines and no final newline.
resaved() { printf '\357\273\277' && sed 's/ /\t /g; s/^/  \t/; s/$/ \r\n\r/' "$1" | head -c -4; }

results_of() {
    expect 0 gsim-run --json - "${@:2}"
    jq 'del(.host)' out >"$1"
}

results_of clean --config "$root/configs/h100-pcie.cfg" "$root/examples/bare_ptx/launch.json"
resaved "$root/configs/h100-pcie.cfg" | LC_ALL=C tr '[:lower:]' '[:upper:]' >"$folder/GPU é.CFG"
resaved "$root/examples/bare_ptx/launch.json" >"$folder/LAUNCH.JSON"
resaved "$root/examples/bare_ptx/kernel.ptx" >"$folder/kernel.ptx"
results_of saved --config "$folder/GPU é.CFG" "$folder/LAUNCH.JSON"
same clean saved

results_of clean --set l2.size=25MiB "$traces/saxpy.gtrace"
results_of saved --set ' L2.Size = 25 mib' "$traces/saxpy.gtrace"
same clean saved
refused "'1,5' is not" gsim-run --set clock.core=1,5 "$traces/saxpy.gtrace"
refused "'25MB' is not" gsim-run --set l2.size=25MB "$traces/saxpy.gtrace"
refused "nearest is 'dram.scheduler'" gsim-run --set dram.sheduler=fcfs "$traces/saxpy.gtrace"
