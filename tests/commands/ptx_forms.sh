#!/bin/bash
# Operands and declarations that compilers seldom write, and ptxas accepts.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"

ptxas=$(command -v ptxas || true)

# gives VALUE DECLARATIONS BODY: the body leaves that in x.
gives() {
    printf '.version 8.1\n.target %s\n.address_size 64\n%s\n.entry k(.param .u64 out) {
        .reg .b32 i, x, y; .reg .b64 p, d; .reg .f32 f;\n%s\nld.param.u64 p, [out]; st.u32 [p], x; }\n' "${target:-sm_90}" "$2" "$3" >kernel.ptx
    jq -n --argjson value "$1" '{entry: "k", grid: [1, 1, 1], block: [1, 1, 1], parameters: [{name: "out", kind: "buffer",
        dtype: "u32", count: 1, fill: {kind: "zero"}, tolerance: {absolute: 0, relative: 0}, samples: [[0, $value]]}]}' >launch.json
    [[ -z $ptxas || -n ${target:-} ]] || expect 0 "$ptxas" -arch=sm_90 -O0 --compile-only kernel.ptx
    expect "${status_wanted:-0}" gsim-run --code ptx --set gpu.sms=2 --set l2.size=1MiB launch.json
    [[ $codes == ptx || $3 == *unified* ]] || expect "${status_wanted:-0}" gsim-run --set gpu.sms=2 --set l2.size=1MiB launch.json
}

table='.global .u32 table[4] = {10, 20, 30, 40};'
gives 40 "$table" 'mov.u32 i, 1; ld.global.u32 x, table[i+2];'
gives 20 "$table" 'mov.u32 i, -1; ld.global.u32 x, table[i+2];'
gives 7 '' '.local .u16 own[4]; st.local.u16 own[3], 7; mov.u32 i, 3; ld.local.u16 x, own[i];'

gives 33 '.func (.reg .b32 r) last(.param .align 4 .b8 rest[]) { .local .b32 own[4]; st.local.b32 own[2], 5; ld.param.b32 r, [rest+8]; }' \
    '.param .align 4 .b8 words[12]; st.param.b32 [words+8], 33; call (x), last, (words);'

swap='.func (.reg .v2 .u32 r) swap(.reg .v2 .u32 a, .reg .u32 b) { mov.u32 r.x, a.y; add.u32 r.y, a.x, b; }'
gives 11 "$swap" '.reg .v2 .u32 v; mov.u32 v.x, 1; mov.u32 v.y, 2; call (v), swap, (v, 10); mov.u32 x, v.y;'

one=$((0x3F800000))
gives $((0x3F000000)) '' 'mov.f32 f, .5e0; mov.b32 x, f;'
gives $one '.func (.reg .f32 r) same(.reg .f32 a) { mov.f32 r, a; }' 'call (f), same, (1.0); mov.b32 x, f;'
gives $((0x3FF00000)) '.func (.reg .f64 r) same(.param .f64 a) { ld.param.f64 r, [a]; }' 'call (d), same, (1.0); mov.b64 {_, x}, d;'

gives 1 '' '.reg .v4 .u32 v; mov.v4.u32 v, %ntid; mov.u32 x, v.y;'
gives 1 '' 'mov.u32 y, %nclusterid.g; mov.u32 x, %cluster_nctaid.w; add.u32 x, x, y;'
gives 5 '.global .u32 %pmx = 5;' 'mov.u64 d, %pmx; ld.global.u32 x, [d];'
gives $one '.global .align 8 .f32 g[2];' 'mov.f32 f, 1.0; atom.global.v2.f32.add _, [g], {f, f}; ld.global.b32 x, [g+4];'

gives 5 '.global .u32 g<2>;' 'st.global.u32 [g1], 5; st.global.u32 [g0], 6; ld.global.u32 x, [g1];'
gives 5 '' '.shared .u32 s<2>; st.shared.u32 [s1], 5; st.shared.u32 [s0], 6; ld.shared.u32 x, [s1];'
gives 5 '' 'mov.u32 i, 1; all: .branchtargets L<2>; brx.idx i, all; L0: mov.u32 x, 4; bra end; L1 /* */ : mov.u32 x, 5; end:'
gives 5 '' '.global .u32 g = 5; .global .u64 at = g; ld.global.u64 d, [at]; ld.global.u32 x, [d];'
gives 5 '.align 8 .global .u32 generic = 5; .global .u64 at = generic;' 'ld.global.u64 d, [at]; ld.global.u32 x, [d];'
gives 5 '.global .texref picture = { width = 4, filter_mode = nearest };' 'mov.u32 x, 5;'
gives 5 '.visible .global .attribute(.unified(1, 2)) .u32 g = 5; .visible .func .attribute(.unified(1, 3)) idle() {}' \
    'ld.global.u32 x, [g].unified;'
gives 5 '' '.extern .func free(.param .b64 a); mov.u64 d, 0; call free, (d); mov.u32 x, 5;'

# Addresses of constants and of functions fit in 32 bits.
gives 5 '.const .u32 c[2] = {4, 5}; .global .u32 at = c;' 'ld.global.u32 y, [at]; ld.const.u32 x, [y+4];'
gives 5 '.const .u32 c[2] = {4, 5};' 'mov.u32 y, c; cvt.u64.u32 d, y; cvta.const.u64 d, d; ld.u32 x, [d+4];'
gives 5 '.func (.reg .b32 r) five() { mov.u32 r, 5; } .global .u32 all[1] = {five};' 'ld.global.u32 y, [all]; call (x), y, all;'

# A line's end means nothing, except to a preprocessor's marks.
gives 5 '.file 1 "a.cu", 1, 2 .global .u32 g = 5;' '.loc 1 2 3 ld.global.u32 x, [g];'
gives 5 '.file 1 "a.cu" .section .debug_str { name: .b8 65, 0 }' \
    $'.loc 1 2 3 .loc 1 4 5, function_name name+1,\ninlined_at 1 2 3 .target sm_90 mov.u32 x, 5;'
gives 5 $'# 1 "a.ptx"\n#line 2 "a.ptx"' 'mov.u32 x, 5;'

target=sm_120 status_wanted=2 gives 0 '' ''
has err 'kernel.ptx, line 2: it is for sm_120'
target=sm_90 status_wanted=2 gives 0 '' 'mma.sync.aligned.m16n8k8.row.col.bf16.bf16.bf16.bf16 {x, y}, {x, y}, {i}, {x, y};'
has err 'types that do not go with each other'
