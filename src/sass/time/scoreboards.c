// A result of no fixed latency is counted on one of six scoreboards, and a wait for one is a wait
// for all that it counts. This finds what that may be at each place.
#include "sass/time/timing.h"

static bool add_all(CellSet *set, const CellSet *others) {
    bool has_grown = false;
    for (size_t i = 0; i < COUNT_OF(set->words); i++) {
        has_grown |= (others->words[i] & ~set->words[i]) != 0;
        set->words[i] |= others->words[i];
    }
    return has_grown;
}

// DEPBAR leaves the last few, which have the cells nearest before the next.
static CellSet take_oldest(CellSet *counted, uint32_t next_cell, uint32_t left) {
    CellSet oldest = *counted;
    *counted = (CellSet){0};
    for (uint32_t distance = 1; left && distance <= COUNTED_CELLS; distance++) {
        const uint32_t cell = (next_cell + COUNTED_CELLS - distance) % COUNTED_CELLS;
        if (!(oldest.words[cell / 64] & bit_at(cell))) continue;
        oldest.words[cell / 64] ^= bit_at(cell);
        counted->words[cell / 64] |= bit_at(cell);
        left--;
    }
    return oldest;
}

CellSet gs_pass_instruction(Scoreboards *scoreboards, const Decoded *decoded) {
    const uint32_t cell = decoded->counted_before % COUNTED_CELLS;
    CellSet awaited = {0};
    if (decoded->counted_scoreboard < SCOREBOARDS)
        awaited =
            take_oldest(&scoreboards->of[decoded->counted_scoreboard], cell, decoded->groups_left);
    FOR_EACH_BIT (number, decoded->bits.waits) {
        add_all(&awaited, &scoreboards->of[number]);
        scoreboards->of[number] = (CellSet){0};
    }
    if (is_counted(decoded))
        scoreboards->of[decoded->bits.on_write].words[cell / 64] |= bit_at(cell);
    return awaited;
}

static bool flow_into(Scoreboards *next, const Scoreboards *from) {
    bool has_grown = false;
    for (uint32_t i = 0; i < SCOREBOARDS; i++) has_grown |= add_all(&next->of[i], &from->of[i]);
    return has_grown;
}

Scoreboards *gs_find_scoreboards(const Code *code, Arena *arena) {
    enum { MOST_ROUNDS = 8 }; // more than loops are nested with results under way
    Scoreboards *starts = NEW(arena, Scoreboards, code->blocks.count);
    bool loops_have_grown = true;
    for (uint32_t round = 0; loops_have_grown && round < MOST_ROUNDS; round++) {
        loops_have_grown = false;
        for (uint32_t number = 0; number < code->blocks.count; number++) {
            const BasicBlock *block = &code->blocks.items[number];
            Scoreboards state = starts[number];
            for (const Instruction *instruction = block->first; instruction < block->end;
                 instruction++)
                if (!instruction->is_free) gs_pass_instruction(&state, decoded_of(instruction));
            for (uint32_t i = 0; i <= block->target_count; i++) {
                const uint32_t next = i < block->target_count ? block->targets[i] : block->next;
                loops_have_grown |=
                    next != NOT_FOUND && flow_into(&starts[next], &state) && next <= number;
            }
        }
    }
    return starts;
}
