// Loads, stores, atomics and fences.
#include "exec/home_access.h"
#include "sass/decode/translator.h"

static Modifier space_of(const Translator *t) {
    const uint32_t traits = t->decoded->row->traits;
    return traits & SASS_SHARED                       ? MOD_SHARED
           : traits & SASS_LOCAL                      ? MOD_LOCAL
           : traits & (SASS_GENERIC | SASS_ANY_SPACE) ? MOD_NONE
                                                      : MOD_GLOBAL;
}

CacheUse gs_take_cache_use(Translator *t) {
    static const uint8_t priorities[] = {GSIM_NO_PRIORITY, GSIM_EVICT_FIRST,     GSIM_EVICT_FIRST,
                                         GSIM_EVICT_LAST,  GSIM_EVICT_UNCHANGED, GSIM_NO_ALLOCATE};
    const uint8_t l1 = priorities[gs_take_one_of(t, " EF LU EL EU NA ")];
    return (CacheUse){l1, l1 == GSIM_EVICT_FIRST ? l1 : GSIM_NO_PRIORITY,
                      .fetch_size = (uint8_t)gs_take_one_of(t, " LTC64B LTC128B LTC256B ")};
}

// An access that is strong only within its SM needs nothing: an SM sees its own stores at once.
static Instruction take_access(Translator *t, Opcode opcode) {
    const uint32_t width = gs_take_one_of(t, " 64 128 ");
    const Type type = gs_take_type(t, TYPE_B32);
    require(t, type_bits(type) <= 32 && !is_float(type));
    Instruction access = {.opcode = (uint8_t)opcode,
                          .form = {(uint8_t)type, .space = (uint8_t)space_of(t),
                                   .vector = vector_of_length(1U << width)},
                          .cache = gs_take_cache_use(t)};
    const bool is_strong = gs_take_one_of(t, " STRONG MMIO "),
               is_narrow = gs_take_one_of(t, " SM CTA ");
    const bool may_only_bypass = gs_take_one_of(t, " GPU SYS VC ") == 1 && opcode == PTX_LD;
    access.form.flags =
        (may_only_bypass ? FLAG_UNCACHED : 0) | (is_strong && !is_narrow ? FLAG_STRONG : 0) |
        (is_narrow ? FLAG_BLOCK_SCOPE : 0) | (gs_take(t, "CONSTANT") ? FLAG_READ_ONLY : 0);
    return access;
}

typedef struct Sources {
    Operand items[2 + 2 * MOST_LANE_ELEMENTS];
    uint32_t count;
} Sources;

static Term *start_with_address(Translator *t, Instruction *access, Sources *sources) {
    Term *address = gs_next(t, TERM_ADDRESS);
    access->offset = address->value;
    sources->items[sources->count++] =
        gs_take(t, "E") ? gs_long_address(t, address) : gs_short_address(t, address);
    return address;
}

static void emit_access(Translator *t, Instruction access, const Term *address, OperandList results,
                        Sources *sources) {
    if (gs_find_policy(t, address, &sources->items[sources->count])) {
        access.form.flags |= FLAG_HINTED;
        sources->count++;
    }
    gs_emit(t, access, results, (OperandList){sources->items, sources->count});
}

TRANSLATOR(load) {
    Instruction load = take_access(t, PTX_LD);
    const Term *data = gs_next(t, TERM_REGISTER);
    Operand results[4];
    Sources sources = {.count = 0};
    for (uint32_t i = 0; i < vector_length(load.form); i++) results[i] = gs_result_at(t, data, i);
    const Term *address = start_with_address(t, &load, &sources);
    emit_access(t, load, address, (OperandList){results, vector_length(load.form)}, &sources);
}

TRANSLATOR(store) {
    Instruction store = take_access(t, PTX_ST);
    Sources sources = {.count = 0};
    const Term *address = start_with_address(t, &store, &sources),
               *data = gs_next(t, TERM_REGISTER);
    for (uint32_t i = 0; i < vector_length(store.form); i++)
        sources.items[sources.count++] = gs_word_of(t, data, i);
    emit_access(t, store, address, NONE, &sources);
}

Form gs_take_update(Translator *t) {
    static const struct {
        uint8_t type, vector;
    } shapes[] = {{0, 0},
                  {TYPE_U64, 0},
                  {TYPE_B128, 0},
                  {TYPE_F32, MOD_V2},
                  {TYPE_F32, MOD_V4},
                  {TYPE_F16X2, MOD_V2},
                  {TYPE_F16X2, MOD_V4},
                  {TYPE_BF16X2, MOD_V2},
                  {TYPE_BF16X2, MOD_V4}};
    const uint32_t shape = gs_take_one_of(t, " 64 128 F32x2 F32x4 F16x4 F16x8 BF16x4 BF16x8 ");
    Form form = {(uint8_t)(shape ? shapes[shape].type : gs_take_type(t, TYPE_U32)),
                 .vector = shapes[shape].vector};
    form.operation =
        (uint8_t)gs_take_modifier(t, " ADD MIN MAX INC DEC AND OR XOR EXCH CAS ARRIVE ");
    return form;
}

static void add_elements(Translator *t, Form form, Sources *sources) {
    const Term *data = gs_next(t, TERM_REGISTER);
    for (uint32_t i = 0; i < element_count(form); i++)
        sources->items[sources->count++] =
            element_bytes(form) == 8 ? gs_joined(t, data, 2 * i) : gs_word_of(t, data, i);
}

// CAST gives whether it swapped.
static void compare_and_store(Translator *t, Instruction swap, const Term *address,
                              const Term *result, Sources *sources) {
    const Operand old = gs_temporary(t), d = gs_result_at(t, result, 0);
    require(t, element_count(swap.form) == 1);
    emit_access(t, swap, address, LIST(old), sources);
    gs_emit(t, LIKE(SETP, .type = swap.form.type, .mode = MOD_EQ), LIST(d),
            LIST(old, sources->items[1]));
    gs_emit(t, LIKE(AND, .type = TYPE_B32), LIST(d), LIST(d, gs_constant(t, 1)));
    if (element_bytes(swap.form) == 8)
        gs_emit(t, LIKE(MOV, .type = TYPE_B32), LIST(gs_result_at(t, result, 1)),
                LIST(gs_constant(t, 0)));
}

// The predicate says that the space could do the operation, and here every space can.
TRANSLATOR(atomic) {
    const bool counts_lanes = gs_take(t, "POPC"), tells_success = gs_take(t, "CAST");
    Instruction atomic = {.form = gs_take_update(t), .cache = gs_take_cache_use(t)};
    Form *form = &atomic.form;
    form->space = (uint8_t)space_of(t);
    if (counts_lanes || tells_success) form->operation = counts_lanes ? MOD_ADD : MOD_CAS;
    require(t, form->operation && type_bytes(form->type) >= 4);
    const Operand was_done = gs_optional_predicate_result(t);
    const Term *result =
        is_next(t, TERM_REGISTER) ? gs_next(t, TERM_REGISTER) : &(Term){.kind = TERM_REGISTER};
    Sources sources = {.count = 0};
    const Term *address = start_with_address(t, &atomic, &sources);
    if (counts_lanes || form->operation == MOD_ARRIVE)
        sources.items[sources.count++] = gs_constant(t, 1);
    else
        add_elements(t, *form, &sources);
    if (form->operation == MOD_CAS) add_elements(t, *form, &sources);
    atomic.opcode = result->name || t->decoded->bits.on_write != NO_SCOREBOARD ? PTX_ATOM : PTX_RED;
    Operand results[WIDEST_ACCESS / 4];
    const uint32_t count = result->name ? element_count(*form) * element_bytes(*form) / 4 : 0;
    for (uint32_t i = 0; i < count && !tells_success; i++) results[i] = gs_result_at(t, result, i);
    if (tells_success) {
        compare_and_store(t, atomic, address, result, &sources);
    } else {
        form->flags = element_bytes(*form) == 8 ? FLAG_IN_HALVES : 0;
        emit_access(t, atomic, address, (OperandList){results, count}, &sources);
    }
    if (was_done.id)
        gs_emit(t, LIKE(MOV, .type = TYPE_B32), LIST(was_done), LIST(gs_constant(t, 1)));
}

// .S is the block's own shared memory, and .D that of any block of its cluster.
TRANSLATOR(query_space) {
    static const AddressWindow windows[] = {0, WINDOW_GLOBAL, WINDOW_LOCAL, WINDOW_SHARED,
                                            WINDOW_SHARED};
    enum { OWN_SHARED = 4, RANK_SHIFT = 24 };
    const uint32_t space = gs_take_one_of(t, " G L D S ");
    const Operand p = gs_optional_predicate_result(t);
    require(t, space && gs_take(t, "E") && !gs_result(t).id);
    Term *address = gs_next(t, TERM_ADDRESS);
    const uint32_t shift = space == OWN_SHARED ? RANK_SHIFT : WINDOW_SHIFT;
    const Operand whole = gs_offset_added(t, gs_long_address(t, address), address),
                  top =
                      gs_derive(t, LIKE(SHR, .type = TYPE_U64), LIST(whole, gs_constant(t, shift)));
    Operand wanted = gs_constant(t, window_base(windows[space]) >> shift);
    if (space == OWN_SHARED)
        wanted = gs_derive(t, LIKE(ADD, .type = TYPE_U64), LIST(wanted, gs_register(t, REG_RANK)));
    gs_emit(t, LIKE(SETP, .type = TYPE_U64, .mode = MOD_EQ), LIST(p), LIST(top, wanted));
}

// An acquiring load is followed by IVALL, which empties the L1 once that load has come back.
TRANSLATOR(control_cache) {
    static const CacheUse uses[] = {{0},
                                    {.l1 = GSIM_EVICT_NORMAL, .fetch_size = FETCH_128},
                                    {.fetch_size = FETCH_128},
                                    {.l2 = GSIM_EVICT_LAST, .fetch_size = FETCH_128},
                                    {.l2 = GSIM_EVICT_NORMAL},
                                    {.l2 = GSIM_DISCARD}};
    if (gs_take(t, "IVALL")) {
        gs_emit(t, LIKE(COMPUTE, .flags = FLAG_ACQUIRE), NONE, NONE);
        return;
    }
    const uint32_t request = gs_take_one_of(t, " PF1 PF2 PML2 DML2 RML2 ");
    require(t, request);
    Instruction prefetch = {.opcode = PTX_PREFETCH, .cache = uses[request]};
    Sources sources = {.count = 0};
    start_with_address(t, &prefetch, &sources);
    gs_emit(t, prefetch, NONE, LIST(sources.items[0]));
}

TRANSLATOR(fence) {
    gs_emit(t, LIKE(FENCE, .flags = gs_take_one_of(t, " CTA SM ") ? FLAG_BLOCK_SCOPE : 0), NONE,
            NONE);
}

TRANSLATOR(narrow_fence) {
    gs_emit(t, LIKE(FENCE, .flags = FLAG_NARROW_FENCE), NONE, NONE);
}
