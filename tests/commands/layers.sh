#!/bin/bash
# No files call each other in a circle, so the code can be read from the bottom up.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"

# The objects of the sources that the build has now, and none that it has left behind.
jq -r '.[] | select(.file | test("/src/")) | .directory + "/" + (.command | capture(" -o (?<path>[^ ]+)").path)' \
    "$build/compile_commands.json" | grep -v "^$build/tests/" >objects
xargs -d '\n' nm --print-file-name --extern-only <objects | sed -n 's|^.*\.dir/\(.*\)\.o:.* \(.\) \(gs[a-z0-9_]*\)$|\1 \2 \3|p' >symbols
awk 'NR == FNR { if ($2 != "U") home[$3] = $1; next } $2 == "U" && $3 in home { print $1, home[$3] }' symbols symbols >calls
has calls '^src/core/issue.c src/core/lsu.c$'
expect 0 tsort calls
