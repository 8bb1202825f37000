// What a run found. Only `host` can differ between two runs of one trace and one config.
#pragma once

#include "base/arena.h"
#include "config/config.h"
#include "stats/counters.h"
#include "stats/profile.h"

#include <stdio.h>

typedef struct KernelResult {
    const char *name;
    const char *failure; // why it was refused or faulted when recorded; the rest is then zero
    uint32_t grid[3], block[3];
    uint32_t registers, shared_bytes;
    uint32_t blocks_per_sm;
    const char *occupancy_limit;
    uint64_t start_cycle, cycles;
    Counters counters;
} KernelResult;

typedef struct HostResult {
    const char *trace_path;
    uint32_t threads;
    bool barrier_every_cycle;
    double wall_seconds;
    WorkerProfile *profile; // per thread, or NULL
    Projection projection;  // if there is a profile

    bool compared, differs;
    uint64_t serial_cycles;
    double serial_wall_seconds;
} HostResult;

typedef struct gsim_results {
    Arena arena;
    Config config;
    bool cold;
    VECTOR(KernelResult) kernels;
    KernelResult total;
    HostResult host;
} Results;

static inline double cycle_error(const Results *results) {
    const double serial = (double)results->host.serial_cycles,
                 parallel = (double)results->total.cycles;
    return serial > 0 ? (parallel > serial ? parallel - serial : serial - parallel) / serial : 0;
}

static inline double speedup(const Results *results) {
    return results->host.serial_wall_seconds / results->host.wall_seconds;
}

void gs_report_text(const Results *results, FILE *stream);
bool gs_report_json(const Results *results, FILE *stream, gsim_error *error);
void gs_report_options(const Config *config, FILE *stream);

// Text from a trace, with whatever could steer a terminal, and anything but ASCII, as \xNN.
// The caller frees it. NULL when out of memory.
char *gs_printable(const char *text);
void gs_print_text(const char *text, FILE *stream);
