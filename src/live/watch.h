// Follows the addresses that a launch's threads poll, and turns their accesses into handoffs.
#pragma once

#include "ptx/code.h"
#include "trace/handoffs.h"

// Starts as zeroes.
typedef struct Watch {
    struct Watched *table;
    uint32_t size, count;
    Bytes in_use; // a byte per handoff, as in a Launch; `failed` if any allocation did
} Watch;

// `block` tells one block's shared memory from another's.
void gs_watch_poll(Watch *watch, const Instruction *instruction, const Addresses *addresses,
                   uint32_t changed, uint32_t block, HandoffUses *waits);
void gs_watch_write(Watch *watch, const Instruction *instruction, const Addresses *addresses,
                    uint32_t block, HandoffUses *signals);
// Settles `in_use`.
void gs_watch_finish(Watch *watch);
void gs_watch_free(Watch *watch);
