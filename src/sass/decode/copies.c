// Asynchronous copies, and the groups in which they are waited for.
#include "exec/tensor_map.h"
#include "sass/decode/translator.h"

typedef struct CopySources {
    Operand at[COPY_SOURCES];
} CopySources;

static CopySources no_sources(Translator *t) {
    CopySources sources;
    for (uint32_t i = 0; i < COPY_SOURCES; i++) sources.at[i] = gs_constant(t, 0);
    return sources;
}

static Operand with_constant(Translator *t, Opcode opcode, Type type, Operand a, uint64_t b) {
    return gs_derive(t, (Instruction){.opcode = (uint8_t)opcode, .form.type = (uint8_t)type},
                     LIST(a, gs_constant(t, b)));
}

// With .ZFILL, the low bits of the source's address count the bytes that are not read. A false
// predicate reads none.
TRANSLATOR(copy_async) {
    const uint32_t bytes = 4U << gs_take_one_of(t, " 64 128 ");
    Instruction copy = {
        .opcode = PTX_CP_ASYNC, .form.space = MOD_SHARED, .cache = gs_take_cache_use(t)};
    copy.form.flags = gs_take(t, "BYPASS") ? FLAG_UNCACHED : 0;
    require(t, gs_take(t, "E"));
    Term *to = gs_next(t, TERM_ADDRESS), *from = gs_next(t, TERM_ADDRESS);
    CopySources sources = no_sources(t);
    Operand *address = &sources.at[COPY_FROM], *read = &sources.at[COPY_SOURCE_BYTES];
    sources.at[COPY_TO] = gs_offset_added(t, gs_short_address(t, to), to);
    *address = gs_offset_added(t, gs_long_address(t, from), from);
    *read = sources.at[COPY_BYTES] = gs_constant(t, bytes);
    if (gs_take(t, "ZFILL")) {
        const Operand unread = with_constant(t, PTX_AND, TYPE_B64, *address, bytes - 1);
        *read = gs_derive(t, LIKE(SUB, .type = TYPE_U64), LIST(*read, unread));
        *address = gs_derive(t, LIKE(SUB, .type = TYPE_U64), LIST(*address, unread));
    }
    if (is_next(t, TERM_PREDICATE)) {
        const Operand reads = gs_applied(t, gs_predicate(t));
        *read = gs_derive(t, LIKE(SELP, .type = TYPE_B32), LIST(*read, gs_constant(t, 0), reads));
    }
    if (gs_find_policy(t, from, &sources.at[COPY_POLICY])) copy.form.flags |= FLAG_HINTED;
    gs_emit(t, copy, NONE, (OperandList){sources.at, COPY_SOURCES});
}

// A group of bulk copies is counted until it is done, or only until its sources have been read.
TRANSLATOR(commit) {
    const bool is_bulk = !gs_is_named(t, "LDGDEPBAR");
    const ControlBits bits = t->decoded->bits;
    t->decoded->group = is_bulk ? GROUP_BULK : GROUP_LOADS;
    t->groups[bits.on_read] = 1 + (is_bulk ? GROUP_BULK_READS : GROUP_LOADS);
    t->groups[bits.on_write] = (uint8_t)(1 + t->decoded->group);
    gs_emit(t, (Instruction){.opcode = is_bulk ? PTX_BULK_COMMIT : PTX_CP_COMMIT}, NONE, NONE);
}

// The commits that a scoreboard counts may come later in the code, so gs_settle_waits says which.
TRANSLATOR(wait_for_groups) {
    Decoded *decoded = t->decoded;
    for (Slice word; is_next(t, TERM_WORD);) {
        word = gs_next(t, TERM_WORD)->word;
        const uint32_t number = (uint32_t)(word.text[word.length - 1] - '0');
        for (uint32_t i = 1; word.text[0] == '{' && i < word.length; i += 2)
            decoded->bits.waits |=
                (uint8_t)(bit_at((uint64_t)(word.text[i] - '0')) & low_bits(SCOREBOARDS));
        if (word.text[0] == '{') continue;
        require(t, word.text[0] == 'S' && number < SCOREBOARDS);
        decoded->counted_scoreboard = (uint8_t)number;
        decoded->groups_left = gs_next_integer(t);
    }
    gs_emit(t, LIKE(COMPUTE, .type = 0), NONE, NONE);
}

void gs_settle_waits(Translator *t) {
    for (uint32_t i = 0; i < t->statements.count; i++) {
        Instruction *wait = &t->statements.items[i].instruction;
        Decoded *decoded = (Decoded *)wait->origin;
        if (decoded->counted_scoreboard == NO_SCOREBOARD || !t->groups[decoded->counted_scoreboard])
            continue;
        decoded->group = t->groups[decoded->counted_scoreboard] - 1;
        wait->opcode = decoded->group == GROUP_LOADS ? PTX_CP_WAIT : PTX_BULK_WAIT;
        wait->effects_at = t->code->effects_count++;
    }
}

// Of those that start at the uniform register in the brackets.
static Operand word_at(Translator *t, const Term *address, uint32_t index) {
    require(t, !address->name && !address->value);
    return gs_word_of(t, &(Term){TERM_REGISTER, .name = address->uniform}, index);
}

// The TMA unit does it once for the warp.
static void emit_bulk(Translator *t, Instruction copy, CopySources *sources) {
    if (is_next(t, TERM_DESCRIPTOR)) {
        sources->at[COPY_POLICY] = gs_joined(t, gs_next(t, TERM_DESCRIPTOR), 0);
        copy.form.flags |= FLAG_HINTED;
    }
    copy.run = gs_run_once;
    copy.form.space = MOD_SHARED;
    if (copy.form.operation) copy.opcode = PTX_CP_REDUCE;
    gs_emit(t, copy, NONE, (OperandList){sources->at, COPY_SOURCES});
}

// The last register has the size in units of 16 bytes, below the ranks of a multicast.
TRANSLATOR(copy_bulk) {
    static const uint8_t spaces[] = {MOD_NONE, MOD_GLOBAL, MOD_SHARED};
    const bool prefetches = gs_take(t, "L2");
    Instruction copy = {.opcode = prefetches ? PTX_CP_PREFETCH : PTX_CP_BULK,
                        .form = gs_take_update(t)};
    CopyUse *use = &copy.copy;
    CopySources sources = no_sources(t);
    use->to = spaces[gs_take_one_of(t, " G S ")];
    use->from = prefetches ? MOD_GLOBAL : spaces[gs_take_one_of(t, " G S ")];
    require(t, prefetches || use->from == MOD_SHARED || (use->to == MOD_SHARED && use->from));
    for (uint32_t side = prefetches ? COPY_FROM : COPY_TO; side <= COPY_FROM; side++) {
        Term *address = gs_next(t, TERM_ADDRESS);
        const bool is_global = (side == COPY_TO ? use->to : use->from) == MOD_GLOBAL;
        sources.at[side] = is_global ? gs_offset_added(t, gs_long_address(t, address), address)
                                     : word_at(t, address, 0);
        if (side == COPY_TO && !is_global) sources.at[COPY_BARRIER] = word_at(t, address, 1);
    }
    const Operand packed = gs_source(t);
    sources.at[COPY_BYTES] = with_constant(
        t, PTX_SHL, TYPE_B32, with_constant(t, PTX_AND, TYPE_B32, packed, UINT16_MAX), 4);
    if (gs_take(t, "MULTICAST")) {
        copy.form.flags |= FLAG_MULTICAST;
        sources.at[COPY_RANKS] = with_constant(t, PTX_SHR, TYPE_U32, packed, 16);
    }
    emit_bulk(t, copy, &sources);
}

// The first registers have any address in shared memory, any mbarrier, and then the coordinates.
TRANSLATOR(copy_tensor) {
    const bool loads = gs_is_named(t, "UTMALDG"), prefetches = gs_is_named(t, "UTMAPF"),
               stores = !loads && !prefetches;
    Instruction copy = {.opcode = prefetches ? PTX_CP_PREFETCH : PTX_CP_BULK,
                        .form = gs_take_update(t),
                        .copy = {stores ? MOD_GLOBAL : MOD_SHARED, stores ? MOD_SHARED : MOD_GLOBAL,
                                 .rank = (uint8_t)gs_take_one_of(t, " 1D 2D 3D 4D 5D ")}};
    require(t, copy.copy.rank);
    const Term *near = gs_next(t, TERM_ADDRESS);
    Term *map = gs_next(t, TERM_ADDRESS);
    CopySources sources = no_sources(t);
    uint32_t next = 0;
    if (!prefetches) sources.at[loads ? COPY_TO : COPY_FROM] = word_at(t, near, next++);
    if (loads) sources.at[COPY_BARRIER] = word_at(t, near, next++);
    for (uint32_t axis = 0; axis < copy.copy.rank; axis++)
        sources.at[COPY_COORDINATES + axis] = word_at(t, near, next++);
    sources.at[stores ? COPY_TO : COPY_FROM] = gs_offset_added(t, gs_long_address(t, map), map);
    if (gs_take(t, "MULTICAST")) {
        copy.form.flags |= FLAG_MULTICAST;
        sources.at[COPY_RANKS] = with_constant(t, PTX_SHR, TYPE_U32, gs_source(t), 16);
    }
    emit_bulk(t, copy, &sources);
}

// A pair of registers has the address and the mbarrier's.
TRANSLATOR(store_and_signal) {
    const bool stores = gs_is_named(t, "STAS");
    const uint32_t width = stores ? gs_take_one_of(t, " 64 128 ") : 0;
    Instruction store = {.opcode = stores ? PTX_ST_ASYNC : PTX_RED_ASYNC,
                         .form = gs_take_update(t)};
    store.form.vector = vector_of_length(1U << width);
    store.form.space = MOD_SHARED;
    store.form.flags = FLAG_IN_CLUSTER;
    Term *address = gs_next(t, TERM_ADDRESS);
    const Term places = {TERM_REGISTER, .name = address->name}, *data = gs_next(t, TERM_REGISTER);
    require(t, gs_take_suffix(address, "64") && !address->uniform &&
                   stores == !store.form.operation && type_bits(store.form.type) <= 64);
    store.offset = address->value;
    Operand sources[6] = {gs_word_of(t, &places, 0)};
    uint32_t count = 1;
    for (uint32_t i = 0; i < 1U << width; i++)
        sources[count++] =
            type_bits(store.form.type) == 64 ? gs_joined(t, data, 0) : gs_word_of(t, data, i);
    sources[count++] = gs_word_of(t, &places, 1);
    gs_emit(t, store, NONE, (OperandList){sources, count});
}
