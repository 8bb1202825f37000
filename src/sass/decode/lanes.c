// Special registers, and instructions in which a warp's lanes exchange values.
//
// Each lane has its own copy of a uniform register, so those need nothing of their own.
#include "sass/decode/translator.h"

static Operand shifted_left(Translator *t, uint32_t name, uint32_t bits) {
    return gs_derive(t, LIKE(SHL, .type = TYPE_B32),
                     LIST(gs_register(t, name), gs_constant(t, bits)));
}

static Operand special_named(Translator *t, Slice name) {
    static const char *const names[FIRST_DECLARED_REGISTER] = {
        [REG_TID_X] = "SR_TID.X",        [REG_TID_Y] = "SR_TID.Y",
        [REG_TID_Z] = "SR_TID.Z",        [REG_CTAID_X] = "SR_CTAID.X",
        [REG_CTAID_Y] = "SR_CTAID.Y",    [REG_CTAID_Z] = "SR_CTAID.Z",
        [REG_LANEID] = "SR_LANEID",      [REG_SMID] = "SR_VIRTUALSMID",
        [REG_RANK] = "SR_CgaCtaId",      [REG_LANEMASK_EQ] = "SR_EQMASK",
        [REG_LANEMASK_LT] = "SR_LTMASK", [REG_LANEMASK_LE] = "SR_LEMASK",
        [REG_LANEMASK_GT] = "SR_GTMASK", [REG_LANEMASK_GE] = "SR_GEMASK",
        [REG_NRANK] = "SR_CgaSize"};
    for (uint32_t id = 0; id < FIRST_DECLARED_REGISTER; id++)
        if (names[id] && gs_slice_is(name, names[id])) return gs_register(t, id);
    if (gs_slice_is(name, "SR_SWINLO")) return gs_constant(t, (uint32_t)window_base(WINDOW_SHARED));
    if (gs_slice_is(name, "SR_SWINHI")) return gs_constant(t, window_base(WINDOW_SHARED) >> 32);
    if (gs_slice_is(name, "SR_VIRTID")) return shifted_left(t, REG_WARPID, 8);
    if (gs_slice_is(name, "SR_VIRTCFG")) return shifted_left(t, REG_NWARPID, 8);
    if (gs_slice_is(name, "SR_SMEMSZ"))
        return gs_derive(
            t, LIKE(ADD, .type = TYPE_U32),
            LIST(gs_register(t, REG_TOTAL_SMEM), gs_constant(t, RESERVED_SHARED_BYTES)));
    // The stack is checked as its pointer moves, so its lowest address need not be.
    require(
        t, gs_list_has(" SRZ SR_LMEMHIOFF SR_PM0 SR_PM1 SR_PM2 SR_PM3 SR_PM4 SR_PM5 SR_PM6 SR_PM7 ",
                       name));
    return gs_constant(t, 0);
}

TRANSLATOR(read_special) {
    const bool is_wide = gs_is_named(t, "CS2R") && !gs_take(t, "32");
    const Pair d = is_wide ? gs_result_pair(t) : (Pair){gs_result(t), gs_register(t, REG_SINK)};
    const Slice name = gs_next(t, TERM_WORD)->word;
    if (!gs_list_has(" SR_CLOCKLO SR_CLOCKHI SR_GLOBALTIMERLO SR_GLOBALTIMERHI ", name)) {
        const Operand value = special_named(t, name);
        if (is_wide)
            gs_split(t, d, value);
        else
            gs_emit(t, LIKE(MOV, .type = TYPE_B32), LIST(d.low), LIST(value));
        return;
    }
    const Operand shift = gs_constant(t, name.text[name.length - 1] == 'I' ? 32 : 0),
                  in_nanoseconds = gs_constant(t, name.text[strlen("SR_")] == 'G');
    gs_emit(t, LIKE(READ_CLOCK, .type = TYPE_U64, .flags = is_wide ? FLAG_IN_HALVES : 0),
            is_wide ? LIST(d.low, d.high) : LIST(d.low), LIST(shift, in_nanoseconds));
}

TRANSLATOR(broadcast) {
    Instruction broadcast = OWN(gs_run_broadcast);
    broadcast.form.operation = gs_take(t, "OR") ? MOD_OR : MOD_NONE;
    const Operand differs = gs_optional_predicate_result(t), d = gs_result(t), a = gs_source(t);
    gs_emit_unguarded(t, broadcast, LIST(d, differs), LIST(a, gs_applied(t, t->guard)));
}

// After some kinds of WARPSYNC it is done with the lanes that were named, wherever those are.
static void emit_collective(Translator *t, Instruction instruction, OperandList results,
                            OperandList sources) {
    Operand all[MAX_SOURCES];
    for (uint32_t i = 0; i < sources.count; i++) all[i] = sources.items[i];
    if (t->has_members) {
        instruction.form.flags |= FLAG_SYNC;
        all[sources.count++] = gs_register(t, REG_MEMBERS);
    }
    gs_emit(t, instruction, results, (OperandList){all, sources.count});
}

TRANSLATOR(shuffle) {
    const Modifier mode = gs_take_modifier(t, " IDX UP DOWN BFLY ");
    require(t, mode);
    const Operand is_in_range = gs_optional_predicate_result(t), d = gs_result(t), a = gs_source(t),
                  b = gs_source(t), c = gs_source(t);
    emit_collective(t, LIKE(SHFL, .type = TYPE_B32, .mode = (uint8_t)mode),
                    is_in_range.id ? LIST(d, is_in_range) : LIST(d), LIST(a, b, c));
}

TRANSLATOR(vote) {
    const Modifier mode = gs_take(t, "EQ") ? MOD_UNI : gs_take_modifier(t, " ANY ALL ");
    require(t, mode);
    const Operand ballot = is_next(t, TERM_REGISTER) ? gs_result(t) : gs_register(t, REG_SINK),
                  outcome = gs_optional_predicate_result(t), p = gs_applied(t, gs_predicate(t));
    if (ballot.id) emit_collective(t, LIKE(VOTE, .mode = MOD_BALLOT), LIST(ballot), LIST(p));
    if (outcome.id) emit_collective(t, LIKE(VOTE, .mode = (uint8_t)mode), LIST(outcome), LIST(p));
}

TRANSLATOR(match) {
    const Modifier mode = gs_take_modifier(t, " ANY ALL ");
    const bool is_wide = gs_take(t, "U64");
    require(t, mode);
    const Operand are_all = gs_optional_predicate_result(t), d = gs_result(t),
                  a = is_wide ? gs_joined(t, gs_next_value(t), 0) : gs_source(t);
    emit_collective(t, LIKE(MATCH, .type = is_wide ? TYPE_B64 : TYPE_B32, .mode = (uint8_t)mode),
                    LIST(d, are_all), LIST(a));
}

TRANSLATOR(reduce) {
    const Modifier named =
        gs_take(t, "SUM") ? MOD_ADD : gs_take_modifier(t, " MIN MAX OR XOR AND ");
    const Operand d = gs_result(t), a = gs_source(t);
    emit_collective(t,
                    LIKE(REDUX, .type = gs_take(t, "S32") ? TYPE_S32 : TYPE_U32,
                         .operation = (uint8_t)(named ? named : MOD_AND)),
                    LIST(d), LIST(a));
}

TRANSLATOR(elect) {
    const Operand is_leader = gs_optional_predicate_result(t), leader = gs_result(t),
                  stands = gs_predicate(t);
    require(t, stands.is_constant && t->code->constants.items[stands.id] == 1);
    emit_collective(t, LIKE(ELECT, .type = TYPE_B32), LIST(leader, is_leader), NONE);
}
