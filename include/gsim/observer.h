/* Observers: watch a run without changing it. examples/reuse_distance.c is one.
 *
 * They are called on the thread that runs the simulation, in order of simulated time, and get the
 * same events in the same order for any number of threads. Kinds that nobody asks for cost nothing.
 */
#ifndef GSIM_OBSERVER_H
#define GSIM_OBSERVER_H

#include <gsim/operation.h>
#include <gsim/policy.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gsim_event_kind {
    GSIM_KERNEL_START = 1, /* its first block leaves the dispatcher */
    GSIM_KERNEL_END = 2,
    GSIM_BLOCK_START = 4,
    GSIM_BLOCK_END = 8,
    GSIM_ISSUE = 16,
    GSIM_L1_ACCESS = 32,
    GSIM_L2_ACCESS = 64, /* a line whose home is the far half can be seen in both halves */
    GSIM_DRAM_COMMAND = 128
} gsim_event_kind;

#define GSIM_ALL_EVENTS 255U

typedef struct gsim_block_event {
    uint32_t number; /* in the grid */
    uint32_t place;  /* in the SM; no two resident blocks share one */
} gsim_block_event;

typedef struct gsim_issue {
    gsim_op op;
    uint32_t warp;      /* in the SM */
    uint32_t block;     /* in the grid */
    uint32_t operation; /* in the kernel's program, as gsim-trace dump numbers them */
    uint32_t line;      /* of the PTX; for an imported kernel, the program counter */
    uint32_t lanes;     /* those that are active */
} gsim_issue;

/* An activate closes the bank's open row first. Refreshes are not reported. */
typedef enum gsim_dram_action {
    GSIM_DRAM_ACTIVATE,
    GSIM_DRAM_READ,
    GSIM_DRAM_WRITE
} gsim_dram_action;

typedef struct gsim_dram_command {
    gsim_dram_action action;
    uint32_t bank, row, sectors;
    uint64_t address;
} gsim_dram_command;

typedef struct gsim_event {
    gsim_event_kind kind;
    uint32_t unit;  /* the SM, L2 slice or DRAM channel; 0 for a kernel's events */
    uint64_t cycle; /* of the core clock */
    size_t kernel;  /* as the results number them */
    union {
        gsim_block_event block;
        gsim_issue issue;
        gsim_access access;
        gsim_dram_command dram;
    };
} gsim_event;

typedef void (*gsim_observer)(void *user, const gsim_event *event);

/* `kinds` is a sum of gsim_event_kind values. A simulation takes up to 16 observers. Under
 * gsim_sim_compare they see only the second run. */
GSIM_API bool gsim_sim_observe(gsim_sim *sim, uint32_t kinds, gsim_observer observer, void *user,
                               gsim_error *error);

#ifdef __cplusplus
}
#endif

#endif
