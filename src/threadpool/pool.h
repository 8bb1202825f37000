// Persistent workers that run one job together, round after round. The caller is worker 0.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct Pool Pool;
typedef void (*PoolJob)(void *context, uint32_t worker);

Pool *gs_pool_create(uint32_t workers, PoolJob job, void *context, gsim_error *error);
// Runs the job once on every worker, and returns when all are done.
void gs_pool_run(Pool *pool);
void gs_pool_destroy(Pool *pool);
