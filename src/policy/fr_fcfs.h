// First ready, first come, first served: the oldest request for an open row, or else the oldest.
#pragma once

#include <gsim/policy.h>

// Reads go first, and writes in batches, since each turn of the bus costs idle time.
static inline bool turns_for_batches(const gsim_dram_queues *queues) {
    return queues->is_writing ? 4 * queues->writes <= queues->write_capacity
                              : 4 * queues->writes >= 3 * queues->write_capacity;
}
