// A histogram of reuse distances: how many other lines SMs ask the L2 for between two uses of one.
//     build/bin/reuse_distance traces/jacobi.gtrace
#include <gsim/observer.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ACCESSES = 1 << 23, TABLE_SLOTS = 2 * MOST_ACCESSES, BINS = 25 };

typedef struct Reuse {
    struct {
        uint32_t line, last_use;
    } table[TABLE_SLOTS];
    int32_t last_uses[MOST_ACCESSES + 1]; // a Fenwick tree, with a 1 at each line's latest use
    uint32_t accesses, lines;
    uint64_t bins[BINS];
} Reuse;

static void mark(Reuse *reuse, uint32_t time, int32_t change) {
    for (; time <= MOST_ACCESSES; time += time & -time) reuse->last_uses[time] += change;
}

static uint32_t lines_used_after(const Reuse *reuse, uint32_t time) {
    int32_t until = 0;
    for (; time; time &= time - 1) until += reuse->last_uses[time];
    return reuse->lines - (uint32_t)until;
}

static void on_access(void *user, const gsim_event *event) {
    Reuse *reuse = user;
    if (event->access.sm == GSIM_NONE || reuse->accesses == MOST_ACCESSES) return;
    const uint32_t line = (uint32_t)(event->access.address / GSIM_LINE_BYTES);
    uint32_t slot = line * 2654435761U / (UINT32_MAX / TABLE_SLOTS + 1);
    while (reuse->table[slot].last_use && reuse->table[slot].line != line)
        slot = (slot + 1) % TABLE_SLOTS;
    const uint32_t last_use = reuse->table[slot].last_use;
    if (last_use) {
        const uint32_t distance = lines_used_after(reuse, last_use);
        reuse->bins[distance ? 32 - __builtin_clz(distance) : 0]++;
        mark(reuse, last_use, -1);
    }
    reuse->lines += !last_use;
    reuse->table[slot].line = line;
    mark(reuse, reuse->table[slot].last_use = ++reuse->accesses, 1);
}

int main(int argc, char **argv) {
    gsim_error error = {GSIM_BAD_INPUT, "usage: reuse_distance app.gtrace"};
    Reuse *reuse = calloc(1, sizeof *reuse);
    gsim_config *config = argc == 2 && reuse ? gsim_config_load("h100", &error) : NULL;
    gsim_trace *trace = config ? gsim_trace_open(argv[1], &error) : NULL;
    gsim_sim *sim = trace ? gsim_sim_create(config, trace, &error) : NULL;
    const bool observes = sim && gsim_sim_observe(sim, GSIM_L2_ACCESS, on_access, reuse, &error);
    gsim_results *results = observes ? gsim_sim_run(sim, &error) : NULL;

    if (results) {
        printf("%s %u accesses\n%10u first uses\n",
               reuse->accesses == MOST_ACCESSES ? "the first" : "all", reuse->accesses,
               reuse->lines);
        for (uint32_t bin = 0; bin < BINS; bin++)
            if (reuse->bins[bin])
                printf("%10" PRIu64 " at a distance under %u\n", reuse->bins[bin], 1U << bin);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }

    const int status = results ? 0 : 1;
    gsim_results_free(results);
    gsim_sim_free(sim);
    gsim_trace_close(trace);
    gsim_config_free(config);
    free(reuse);
    return status;
}
