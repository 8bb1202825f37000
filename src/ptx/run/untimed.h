// The state of blocks that execute with no timing model, for the files that run them.
#pragma once

#include "ptx/run/executor.h"

typedef struct Resident {
    RunningCluster *cluster; // or NULL
    RunningBlock *blocks[MAX_CLUSTER_BLOCKS];
} Resident;

// clusters.c. The first two raise on the executor's arena.
void gs_resident_start(Executor *executor, Resident *resident, uint32_t first_block);
// Until it has ended, which frees it, or may be waiting for another cluster. It gives way too
// once the executor's count of instructions is over `most_instructions`.
void gs_resident_run(Executor *executor, Resident *resident, uint64_t most_instructions);
void gs_resident_free(const RunningGrid *running, Resident *resident);

// team.c. How a team has fared with one launch; start from zeroes.
typedef struct Pacing {
    uint64_t watched;     // the allocations that its drafts have written
    uint32_t alone_until; // a block
    uint32_t setbacks;    // in a row
} Pacing;

// Has the team run some of these blocks, from the first on, as `executor` would have. Returns how
// many, which may be 0. Each has been `instructions_each` so far.
uint32_t gs_team_run(Team *team, Pacing *pacing, Executor *executor, BlockSpan blocks,
                     uint64_t instructions_each);
// After that.
void gs_team_rest(Team *team);
