// The points that are still to be run, and the two ways to run them.
#pragma once

#include "common/cli.h"

#include <gsim/sweep.h>

typedef struct Work {
    gsim_sweep *sweep;
    const char *folder;
    size_t *points, count;
    uint32_t jobs, threads; // 0 for the default
} Work;

// Each point gets a process of its own, so that one that crashes takes no other with it.
// Returns whether all succeeded.
bool run_locally(const Work *work);

// Waits for an array that an earlier gsim-sweep, since killed, has left running for this folder.
bool wait_for_earlier_array(const char *folder);
// `arguments` are those of this command, without the ones that are Slurm's.
bool run_on_slurm(const Work *work, const Words *arguments, const Words *sbatch_options);
