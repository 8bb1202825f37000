// The payloads of operations that signal or wait at mbarriers, and of bulk copies.
// A malformed one reads as empty, and fails the reader.
#pragma once

#include "base/bytes.h"
#include "base/warp.h"

typedef struct PhaseUses {
    uint32_t count;
    PhaseUse items[WARP_LANES];
} PhaseUses;

void gs_phases_write(const PhaseUse *uses, uint32_t count, bool are_waits, Bytes *out);
void gs_phases_read(ByteReader *in, bool are_waits, PhaseUses *uses);

// `runs` has those of each copy in turn.
void gs_copies_write(const BulkCopy *copies, uint32_t count, const RowRun *runs, Bytes *out);
// Read the count, and then each copy followed by its runs.
static inline uint32_t read_copy_count(ByteReader *in) {
    return get_below(in, WARP_LANES + 1);
}
BulkCopy gs_copy_read(ByteReader *in);
// `previous` is the copy's run before this one, or zeroes.
RowRun gs_run_read(ByteReader *in, RowRun previous);
