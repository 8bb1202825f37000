#!/bin/bash
# The tables in docs/ agree with the code. scripts/update-docs makes them agree.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"

cp -r "$root/docs" docs
expect 0 "$root/scripts/update-docs" "$build" docs
expect 0 diff -r "$root/docs" docs
has docs/options.md l2.size
has docs/counters.md dram_read_bytes
has docs/ptx.md shfl
