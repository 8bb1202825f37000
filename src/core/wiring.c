#include "core/wiring.h"

#define UNKNOWN_TIME UINT64_MAX
enum { NO_WAIT = UINT32_MAX >> 1, EARLIER_SEGMENT = NO_WAIT - 1 };

// One mention of a cell in Program.cells.
typedef struct Mention {
    uint32_t waits_for; // the mention that wrote the value, or one of the two above
    bool is_awaited;    // of a result: within its segment
    bool escapes;       // of a result: it may not be ready when its segment ends
    uint16_t wire;
} Mention;

typedef struct CellState {
    uint32_t segment; // plus one: where the next three hold
    uint32_t writer;
    uint64_t ready_at; // at the latest, on a clock that counts only the stalls; 0 once awaited
    bool is_late;      // memory writes it somewhere, so a result must wait for the one before
    bool escapes;
    uint16_t wire;
} CellState;

typedef struct Wiring {
    const Program *program;
    TimedOperation *timed;
    Arena *arena;
    Mention *mentions;
    CellState *cells;
    uint32_t next_wire;
    VECTOR(uint16_t) spare;
} Wiring;

static CellState *cell_at(const Wiring *wiring, uint32_t place) {
    return &wiring->cells[wiring->program->cells.items[place]];
}

static uint32_t first_source(const Operation *operation) {
    return operation->first_cell + operation->result_count;
}
static uint32_t end_of(const Operation *operation) {
    return first_source(operation) + operation->source_count;
}

static bool may_wait(const Wiring *wiring, const Operation *operation, uint32_t place) {
    return place >= first_source(operation) || cell_at(wiring, place)->is_late;
}

// Waiting for the operation just before is the same as that one stalling for its latency.
static void fold_into_stall(Wiring *wiring, uint32_t number, uint32_t segment) {
    const Operation *operation = &wiring->program->operations.items[number],
                    *before = operation - 1;
    TimedOperation *timed = &wiring->timed[number - 1];
    for (uint32_t place = operation->first_cell; timed->plain && place < end_of(operation);
         place++) {
        const CellState *cell = cell_at(wiring, place);
        if (may_wait(wiring, operation, place) && cell->segment == segment && cell->ready_at &&
            cell->writer >= before->first_cell)
            timed->stall = (uint16_t)max_u32(timed->stall, timed->latency);
    }
}

static void find_waits(Wiring *wiring, uint32_t number, uint32_t segment, uint64_t now) {
    const Operation *operation = &wiring->program->operations.items[number];
    const TimedOperation *timed = &wiring->timed[number];
    for (uint32_t place = operation->first_cell; place < end_of(operation); place++) {
        CellState *cell = cell_at(wiring, place);
        uint32_t *waits_for = &wiring->mentions[place].waits_for;
        *waits_for = NO_WAIT;
        if (!may_wait(wiring, operation, place)) continue;
        if (cell->segment != segment) {
            *waits_for = EARLIER_SEGMENT;
        } else if (cell->ready_at > now) {
            *waits_for = cell->writer;
            wiring->mentions[cell->writer].is_awaited = true;
        }
        cell->segment = segment;
        cell->ready_at = 0;
    }
    for (uint32_t place = operation->first_cell; place < first_source(operation); place++) {
        CellState *cell = cell_at(wiring, place);
        cell->segment = segment;
        cell->writer = place;
        cell->ready_at = timed->plain ? now + timed->latency : UNKNOWN_TIME;
    }
}

static uint32_t least_stall(const TimedOperation *timed) {
    return timed->plain ? max_u32(timed->stall, 1) : 1;
}

static void follow_segment(Wiring *wiring, uint32_t number) {
    const Segment segment = wiring->program->segments.items[number];
    const uint32_t first = segment.first_operation, last = first + segment.count - 1;
    const Operation *operations = wiring->program->operations.items;
    uint64_t now = 0;
    for (uint32_t i = first; i <= last; i++) {
        if (i > first) fold_into_stall(wiring, i, number + 1);
        if (i > first) now += least_stall(&wiring->timed[i - 1]);
        find_waits(wiring, i, number + 1, now);
    }
    now += least_stall(&wiring->timed[last]);
    for (uint32_t place = operations[first].first_cell; place < end_of(&operations[last]);
         place++) {
        CellState *cell = cell_at(wiring, place);
        if (cell->segment == number + 1 && cell->ready_at > now)
            cell->escapes = wiring->mentions[cell->writer].escapes = true;
    }
}

static uint16_t lasting_wire(Wiring *wiring, CellState *cell) {
    return cell->wire ? cell->wire : (cell->wire = (uint16_t)wiring->next_wire++);
}

static uint16_t wire_of_result(Wiring *wiring, uint32_t place) {
    Mention *result = &wiring->mentions[place];
    if (result->escapes) return lasting_wire(wiring, cell_at(wiring, place));
    if (!result->is_awaited) return CELL_DISCARD;
    return result->wire = wiring->spare.count ? wiring->spare.items[--wiring->spare.count]
                                              : (uint16_t)wiring->next_wire++;
}

// A value is awaited once, so its wire is then free for another.
static uint16_t wire_of_wait(Wiring *wiring, uint32_t place) {
    const uint32_t writer = wiring->mentions[place].waits_for;
    if (writer == NO_WAIT) return CELL_ALWAYS_READY;
    if (writer == EARLIER_SEGMENT)
        return cell_at(wiring, place)->escapes ? lasting_wire(wiring, cell_at(wiring, place))
                                               : CELL_ALWAYS_READY;
    APPEND(wiring->arena, wiring->spare, wiring->mentions[writer].wire);
    return LAST(wiring->spare);
}

static void wire_operation(Wiring *wiring, const Operation *operation, TimedOperation *timed) {
    uint16_t waits[2 * MAX_OPERATION_CELLS], more[3 * MAX_OPERATION_CELLS];
    uint32_t wait_count = 0;
    for (uint32_t place = operation->first_cell; place < end_of(operation); place++)
        wait_count += (waits[wait_count] = wire_of_wait(wiring, place)) != CELL_ALWAYS_READY;
    timed->result = CELL_DISCARD;
    for (uint32_t place = operation->first_cell; place < first_source(operation); place++) {
        const uint16_t wire = wire_of_result(wiring, place);
        if (timed->result == CELL_DISCARD)
            timed->result = wire;
        else if (wire != CELL_DISCARD)
            more[timed->more_results++] = wire;
    }
    for (uint32_t i = 0; i < wait_count; i++)
        *(i < INLINE_WAITS ? &timed->waits[i] : &more[timed->more_results + timed->more_waits++]) =
            waits[i];
    const size_t more_count = (size_t)timed->more_results + timed->more_waits;
    if (more_count)
        timed->more =
            memcpy(NEW(wiring->arena, uint16_t, more_count), more, more_count * sizeof more[0]);
    timed->plain &= !timed->more_results;
}

uint32_t gs_wire(const Program *program, TimedOperation *timed, Arena *arena) {
    const Operation *operations = program->operations.items;
    Wiring wiring = {program,
                     timed,
                     arena,
                     NEW(arena, Mention, program->cells.count),
                     NEW(arena, CellState, program->cell_count),
                     .next_wire = FIRST_PROGRAM_CELL};
    for (uint32_t i = 0; i < program->operations.count; i++)
        for (uint32_t place = operations[i].first_cell; place < first_source(&operations[i]);
             place++)
            cell_at(&wiring, place)->is_late |= timed[i].pipe == PIPE_LSU;
    for (uint32_t i = 0; i < program->segments.count; i++) follow_segment(&wiring, i);
    for (uint32_t i = 0; i < program->operations.count; i++)
        wire_operation(&wiring, &operations[i], &timed[i]);
    return wiring.next_wire;
}
