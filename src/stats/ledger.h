// The counters of every part of a GPU, for each kernel that is under way.
#pragma once

#include "base/arena.h"
#include "stats/counters.h"

// Launches that can be under way at once. The slots after theirs are the copy engines', which are
// in no total.
enum { KERNEL_SLOTS = 32, LEDGER_SLOTS = KERNEL_SLOTS + 3 };

typedef struct Account {
    gsim_part part;
    uint32_t number;
    Counters *slots;
    Counters closed; // of the kernels that have ended
} Account;

typedef struct Ledger {
    VECTOR(Account) accounts;
    double policy_watts; // that policies say their structures leak
} Ledger;

// Returns the part's counters, one for each kernel slot.
Counters *gs_ledger_open(Ledger *ledger, gsim_part part, uint32_t number, Arena *arena);
// Of one slot, over all parts.
Counters gs_ledger_sum(const Ledger *ledger, uint32_t slot);
// The same, and clears the slot for another kernel.
Counters gs_ledger_close(Ledger *ledger, uint32_t slot);
