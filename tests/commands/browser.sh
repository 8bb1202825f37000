#!/bin/bash
# Opens the pages in headless Chromium. Screenshots go to the build folder's screenshots/.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
mkdir -p "$build/screenshots"

browser_options=(--headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update --no-first-run
    --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/profile" --enable-logging=stderr '--window-size=1180,1500')
open_page() { chromium "${browser_options[@]}" "$@"; }

check() {
    expect 0 open_page --screenshot="$build/screenshots/$1.png" "file://$PWD/$2"
    ! grep CONSOLE err || fail "$2 wrote to the console"
    # A copy without the policy that forbids scripts, with one that looks for labels that collide.
    { grep -v Content-Security-Policy "$2" && echo '<script>' && cat "$root/tests/commands/overlaps.js" && echo '</script>'; } >probe.html
    expect 0 open_page --dump-dom "file://$PWD/probe.html"
    has out '<title>[1-9][0-9]+ labels, 0 problems'
}

expect 0 gsim-run --html one.html --json one.json "$traces/sgemm_tiled.gtrace"
check one one.html
expect 0 gsim-run --cold --set l1.latency=90 --beside one.json --html beside.html "$traces/sgemm_tiled.gtrace"
check beside beside.html
many_launches 10000 "<script>console.log('ran')</script>\"'$(printf 'long%.0s' {1..100})"
expect 0 gsim-run --html many.html many/kernelslist.g
has many.html 'the first 1000 of 5001'
(($(grep -c 'null address' err) == 1)) || fail "a warning was repeated for each launch"
check many many.html
# The time is for the reader, since a test's machine may be busy.
/usr/bin/time -f 'The page of 10,000 launches, with the start of the browser: %e s' chromium "${browser_options[@]}" --screenshot=timed.png "file://$PWD/many.html" 2>&1 | tail -n 1
expect 1 gsim-sweep --cold --vary sm.scheduler=greedy_youngest,greedy_oldest,round_robin,two_level --vary sm.registers=1024,32768,65536 \
    -o sweep "$traces/sgemm_tiled.gtrace"
check sweep sweep/index.html
