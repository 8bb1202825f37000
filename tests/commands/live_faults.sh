#!/bin/bash
# When the host fails a live run, gsim gives the right results or says why not, and leaves nothing behind.
# Beyond the first EVERY_ALLOCATION_UP_TO allocations, it tries a spread of them.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
mkdir files temporary
export TMPDIR=$PWD/temporary
ulimit -c 0
small=(--set gpu.sms=4 --set l2.slices=2 --set dram.channels=2 --set l2.size=1MiB --threads 2)

left_nothing() { [[ -z $(ls temporary) ]] || fail "$* left $(ls temporary)"; }
figures() { jq -c '[.kernels[] | [.cycles, .warp_instructions]]' files/kept; }

# starved PROCESS OPTION...: one allocation fails in gsim-run, or in the program.
starved() {
    local run=(env "LD_PRELOAD=$build/tests/failing_host.so" "FAIL_IN=$1" gsim-run "${small[@]}" "${@:2}" --json files/kept -- "$programs/starved")
    local count n right status
    FAIL_ALLOCATION=0 expect 0 "${run[@]}"
    count=$(grep -xE '[0-9]+' err) right=$(figures)
    for ((n = 1; n <= count; n += 1 + n / ${EVERY_ALLOCATION_UP_TO:-20})); do
        status=0
        FAIL_ALLOCATION=$n timeout 60 "${run[@]}" >out 2>err || status=$?
        ((status <= 2)) || fail "with allocation $n of $1 failing, it ended with $status: $(cat err)"
        ((status)) || [[ $(figures) == "$right" ]] || fail "with allocation $n of $1 failing, it gave $(figures), not $right"
        ((status == 0)) || has err '^gsim-run: .*(out of memory|Cannot allocate memory|cannot start)'
        ! grep -q 'gsim: warning' err || fail "with allocation $n of $1 failing, it went on with: $(cat err)"
        # Removing the folder takes memory too.
        if [[ $1 == gsim-run ]]; then rm -rf temporary/*; else left_nothing "allocation $n of $1"; fi
    done
}
starved starved
starved starved --code ptx
starved gsim-run

for thread in 1 2; do
    LD_PRELOAD=$build/tests/failing_host.so FAIL_IN=starved FAIL_THREAD=$thread expect 1 gsim-run "${small[@]}" -- "$programs/starved"
    has err 'cannot start'
done

# A full disk under the cache of decoded code costs only time.
XDG_CACHE_HOME=$PWD/cache expect 0 gsim-run "${small[@]}" --json files/kept -- "$programs/starved"
right=$(figures)
rm -r cache
if unshare -rm true; then
    mkdir cache
    # shellcheck disable=SC2016 # for the inner shell
    XDG_CACHE_HOME=$PWD/cache expect 0 unshare -rm sh -c 'mount -t tmpfs -o size=4k,nr_inodes=4 none cache && exec "$@"' - \
        gsim-run "${small[@]}" --json files/kept -- "$programs/starved"
    [[ $(figures) == "$right" ]] || fail "a full cache changed the results"
fi

# A signal in the middle of a long kernel.
for signal in INT TERM HUP KILL; do
    echo old >files/kept
    env --default-signal gsim-run --threads 2 --json files/kept -- "$programs/monte_carlo" 134217728 192 >out 2>err &
    until program=$(pgrep -P $! monte_carlo) && (($(ps -o nlwp= -p "$program") > 1)); do kill -0 $! && sleep 0.01; done
    kill -$signal $!
    wait $! && fail "it went on after SIG$signal" || (($? == 128 + $(kill -l $signal))) || fail "it did not end by SIG$signal"
    timeout 20 tail --pid="$program" -s 0.05 -f /dev/null || { kill -KILL "$program" && fail "the program outlived SIG$signal"; }
    [[ $(cat files/*) == old ]] || fail "SIG$signal changed $(ls files)"
    [[ $signal == KILL ]] || left_nothing "SIG$signal"
done
