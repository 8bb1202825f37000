// A warp scheduler that starts memory accesses early, and is otherwise greedy-then-oldest.
//     cc -O2 -shared -fPIC $(pkg-config --cflags gsim) memory_first.c -o memory_first.so
//     gsim-run --plugin memory_first.so --set sm.scheduler=memory_first app.gtrace
#include <gsim/policy.h>

enum { OPTION_BURST };
enum { COUNTER_PROMOTIONS };

typedef struct State {
    uint32_t favourite; // the warp that it stays with
    uint32_t burst;     // accesses that have gone before that one, in a row
} State;

static uint32_t pick_warp(gsim_unit *unit, const gsim_warps *warps) {
    State *state = unit->state;
    const uint64_t favourite = UINT64_C(1) << state->favourite;
    if (warps->accessing & ~favourite && state->burst < unit->options[OPTION_BURST]) {
        state->burst++;
        unit->counters[COUNTER_PROMOTIONS]++;
        return gsim_oldest_warp(warps, warps->accessing & ~favourite);
    }
    state->burst = 0;
    if (!(warps->ready & favourite)) state->favourite = gsim_oldest_warp(warps, warps->ready);
    return state->favourite;
}

static const gsim_policy memory_first = {
    .kind = GSIM_WARP_POLICY,
    .name = "memory_first",
    .state_bytes = sizeof(State),
    .options = {{"burst", 4, 0, 64, "Accesses that may go before other work, in a row"}},
    .counters = {"promotions"},
    .pick_warp = pick_warp,
};

GSIM_PLUGIN(&memory_first)
