#!/bin/bash
# When the host fails gsim, it says so, and spares the files that were there.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
sample=$traces/hgemm_wgmma.gtrace launch=$root/examples/bare_ptx/launch.json
small=(--set gpu.sms=4 --set l2.slices=2 --set dram.channels=2 --set l2.size=1MiB)
mkdir files

spared() {
    [[ $(cat files/*) == old ]] || fail "'$*' left $(ls files), or changed the old file"
}

# A limit on the size of files stands in for a full disk.
full_disk() {
    echo old >files/kept
    expect 1 bash -c 'ulimit -f 1 && exec "$@" >/dev/null' - "$@"
    has err 'cannot write .*files/kept: File too large'
    spared "$@"
}
for form in json csv html timeline; do full_disk gsim-run "--$form" files/kept "$traces/jacobi.gtrace"; done
sed 's/\[16, 1, 1\]/[4000, 1, 1]/; s/4096/1024000/' "$launch" >launch.json
cp "${launch%/*}/kernel.ptx" .
full_disk gsim-trace ptx -o files/kept launch.json

closed_pipe() {
    { sleep 0.2 && { "$@" 2>err || echo $? >status; }; } | true
    has status '^1$'
    has err 'Broken pipe'
    rm status
}
closed_pipe gsim-trace dump "$sample"
closed_pipe gsim-run --json - "$sample"
closed_pipe gsim-run --csv saved.csv "$sample"
has saved.csv '^0,'

for signal in INT TERM; do
    expect $((128 + $(kill -l $signal))) timeout --preserve-status -s $signal 0.5 \
        gsim-run --step-every-cycle --set clock.dram=10MHz --cold --json files/kept "$traces/sgemm_register.gtrace"
    has err interrupted
    spared $signal
done

export LD_PRELOAD=$build/tests/failing_host.so
FAIL_THREAD=2 expect 1 gsim-run --threads 4 --json files/kept "$sample"
has err 'cannot start thread 3 of 4'
spared threads

# With any one allocation failing, it gives the right file or a message.
starved() {
    FAIL_ALLOCATION=0 expect 0 "$@"
    local count n status
    count=$(tail -n 1 err)
    mv files/kept right
    for ((n = 1; n <= count; n += 1 + n / 12)); do
        echo old >files/kept
        status=0
        FAIL_ALLOCATION=$n "$@" >out 2>err || status=$?
        ((status <= 2)) || fail "with allocation $n failing, '$*' ended with $status"
        ((status == 0)) || has err '^gsim-[a-z]+: '
        cmp -s right files/kept || { ((status)) && spared "$n: $*"; } || fail "with allocation $n failing, '$*' wrote a wrong file"
    done
}
starved gsim-run "${small[@]}" --threads 1 --html files/kept "$sample"
starved gsim-run "${small[@]}" --threads 1 --timeline files/kept "$traces/saxpy.gtrace"
starved gsim-trace ptx -o files/kept "$launch"
cp "$root/tests/accelsim/gpgpusim.config" . && : >more.config
starved gsim-trace import-config -o files/kept gpgpusim.config
