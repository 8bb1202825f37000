#include "import/sass.h"

#include "base/bits.h"
#include "trace/operation.h"

#include <stdio.h>
#include <stdlib.h>

// clang-format off
static const struct {
    gsim_op op;
    uint32_t traits;
    const char *names;
} classes[] = {
    {GSIM_OP_ALU, 0, " IADD IADD3 IADD32I IABS IMNMX VIMNMX VIMNMX3 VIADDMNMX ISCADD ISCADD32I LEA LOP LOP3 LOP32I SHF SHL SHR"
                     " BFE BFI BMSK SGXT SEL FSEL MOV MOV32I PRMT FMNMX FSET ISET ICMP FCMP CSET PSET P2R CS2R VABSDIFF"
                     " VABSDIFF4 VADD VMNMX VSET VSHL VSHR F2FP F2IP I2FP I2IP LEPC FSWZADD "},
    {GSIM_OP_ALU, SASS_SETS_PREDICATE, " ISETP FSETP PSETP CSETP VSETP PLOP3 R2P FCHK "},
    {GSIM_OP_IMAD, 0, " IMAD IMAD32I IMADSP IMUL IMUL32I XMAD VIADD VMAD IDP IDP4A "},
    {GSIM_OP_FP32, 0, " FADD FADD32I FMUL FMUL32I FFMA FFMA32I RRO "},
    {GSIM_OP_FP16, 0, " HADD2 HADD2_32I HMUL2 HMUL2_32I HFMA2 HFMA2_32I HMNMX2 HSET2 VHMNMX "},
    {GSIM_OP_FP16, SASS_SETS_PREDICATE, " HSETP2 "},
    {GSIM_OP_FP64, 0, " DADD DMUL DFMA DMNMX DSET "},
    {GSIM_OP_FP64, SASS_SETS_PREDICATE, " DSETP "},
    {GSIM_OP_SFU, 0, " MUFU F2F F2I I2F I2I FRND POPC FLO BREV "},
    {GSIM_OP_UNIFORM, 0, " UIADD3 UIMAD ULEA ULOP ULOP3 ULOP32I USHF USHL USHR USEL UMOV UPRMT UBMSK USGXT UBREV UFLO UPOPC UCLEA"
                         " ULDC ULEPC UF2FP UP2UR UR2UP NOP BSSY BSYNC BMOV BREAK SSY PBK PCNT PRET PEXIT WARPSYNC YIELD NANOSLEEP"
                         " WARPGROUP WARPGROUPSET USETMAXREG ENDCOLLECTIVE ERRBAR CGAERRBAR CCTL CCTLL CCTLT UTMACCTL PMTRIG"
                         " BPT RPCMOV SETCTAID SETLMEMBASE GETLMEMBASE ACQBULK PREEXIT"
                         " REPLAY_START REPLAY_END "},
    {GSIM_OP_UNIFORM, SASS_SETS_PREDICATE, " UISETP UPLOP3 UPSETP "},
    {GSIM_OP_SPECIAL, 0, " S2R S2UR R2UR B2R R2B VOTE VOTEU VOTE_VTG MATCH REDUX ELECT QSPC "},
    {GSIM_OP_SPECIAL, SASS_UNTIMED, " SYNCS ARRIVES UCGABAR_ARV UCGABAR_WAIT "},
    {GSIM_OP_UNIFORM, SASS_BULK_FIELDS, " UTMAPF UBLKPF "},
    {GSIM_OP_PARAMETER, 0, " LDC LDCU "},
    {GSIM_OP_BRANCH, 0, " BRA BRX BRXU JMP JMX JMXU CALL CAL JCAL RET RTT BRK CONT SYNC "},
    {GSIM_OP_EXIT, 0, " EXIT KILL "},
    {GSIM_OP_SHUFFLE, SASS_HIDES_RESULT, " SHFL "},
    {GSIM_OP_SHUFFLE, 0, " MOVM "},
    {GSIM_OP_SHUFFLE, SASS_UNTIMED, " TEX TEXS TLD TLDS TLD4 TLD4S TXD TXQ TMML SULD SUST SUATOM SURED "},
    {GSIM_OP_FENCE, 0, " MEMBAR FENCE "},
    {GSIM_OP_BARRIER, 0, " BAR "},
    {GSIM_OP_LOAD, 0, " LDG "},
    {GSIM_OP_LOAD, SASS_SHARED, " LDS LDSM "},
    {GSIM_OP_LOAD, SASS_LOCAL, " LDL "},
    {GSIM_OP_LOAD, SASS_GENERIC, " LD "},
    {GSIM_OP_STORE, 0, " STG "},
    {GSIM_OP_STORE, SASS_SHARED, " STS STSM STAS "},
    {GSIM_OP_STORE, SASS_LOCAL, " STL "},
    {GSIM_OP_STORE, SASS_GENERIC, " ST "},
    {GSIM_OP_ATOMIC, SASS_HIDES_RESULT, " ATOMG "},
    {GSIM_OP_ATOMIC, SASS_GENERIC | SASS_HIDES_RESULT, " ATOM "},
    {GSIM_OP_ATOMIC, SASS_SHARED, " ATOMS "},
    {GSIM_OP_REDUCE, 0, " RED REDG "},
    {GSIM_OP_REDUCE, SASS_SHARED, " REDAS "},
    {GSIM_OP_ASYNC_LOAD, 0, " LDGSTS "},
    {GSIM_OP_MMA, 0, " HMMA IMMA BMMA QMMA "},
    {GSIM_OP_MMA_FP64, 0, " DMMA "},
    {GSIM_OP_WGMMA, 0, " HGMMA IGMMA BGMMA QGMMA "},
    {GSIM_OP_BULK, SASS_BULK_FIELDS, " UTMALDG UTMASTG UTMAREDG UBLKCP UBLKRED "},
    {GSIM_OP_COMMIT, 0, " LDGDEPBAR UTMACMDFLUSH "},
    {GSIM_OP_GROUP_WAIT, 0, " DEPBAR "},
};
// clang-format on

// An opcode as ".BASE.MOD.MOD.", so that any part can be looked for.
typedef struct Parts {
    char text[200];
} Parts;

static bool has(const Parts *parts, const char *part) {
    return strstr(parts->text, part) != NULL;
}

static uint32_t width_of(const Parts *parts) {
    if (has(parts, ".128.") || has(parts, ".U128.") || has(parts, ".LDSM.") || has(parts, ".STSM."))
        return 16;
    if (has(parts, ".64.") || has(parts, ".U64.") || has(parts, ".S64.") || has(parts, ".F64."))
        return 8;
    if (has(parts, ".U16.") || has(parts, ".S16.") || has(parts, ".16.")) return 2;
    return has(parts, ".U8.") || has(parts, ".S8.") || has(parts, ".8.") ? 1 : 4;
}

// As "64x128x16", or run together as "16816" and "884".
static void read_shape(const Parts *parts, uint32_t shape[3]) {
    const char *at = strpbrk(parts->text, "0123456789");
    if (!at) return;
    const size_t digits = strspn(at, "0123456789");
    if (at[digits] != 'x' && digits > 2) {
        shape[0] = at[0] == '1' ? 16 : 8;
        at += shape[0] == 16 ? 3 : 2;
    }
    char *end = NULL;
    for (int axis = at[-1] == '.' ? 0 : 2; axis < 3; axis++, at = end + (*end == 'x'))
        shape[axis] = (uint32_t)min_u64(max_u64(strtoull(at, &end, 10), 1), 256);
}

static void describe_product(const Parts *parts, SassOpcode *opcode) {
    enum { WARPGROUP_WARPS = 4, ROWS_PER_WARP = 16 };
    uint32_t shape[3] = {16, 8, 16};
    read_shape(parts, shape);
    const char family = parts->text[1];
    const uint32_t bits = family == 'B'                    ? 1
                          : family == 'I' || family == 'Q' ? 8
                          : has(parts, ".TF32.")           ? 32
                                                           : 16;
    const uint32_t rows = opcode->op == GSIM_OP_WGMMA ? ROWS_PER_WARP : shape[0],
                   depth = has(parts, ".SP.") ? (shape[2] + 1) / 2 : shape[2];
    opcode->amount = rows * shape[1] * depth * bits / 16;
    opcode->detail =
        opcode->op == GSIM_OP_WGMMA ? shape[2] * shape[1] / WARPGROUP_WARPS * bits / 8 : 0;
    opcode->matrix_a_bytes = rows * depth * bits / 8;
    opcode->result_registers = min_u32(rows * shape[1] *
                                           (family == 'D'                                 ? 8
                                            : has(parts, ".F16.") && !has(parts, ".F32.") ? 2
                                                                                          : 4) /
                                           128,
                                       8);
}

static void describe_access(const Parts *parts, SassOpcode *opcode) {
    const bool is_atomic = opcode->op == GSIM_OP_ATOMIC || opcode->op == GSIM_OP_REDUCE;
    opcode->width = width_of(parts);
    opcode->result_registers = opcode->width / 4;
    if (has(parts, ".LDSM.") || has(parts, ".STSM.")) {
        opcode->result_registers = has(parts, ".4.") ? 4 : has(parts, ".2.") ? 2 : 1;
        opcode->lanes = (uint32_t)low_bits(8 * (uint64_t)opcode->result_registers);
    }
    if (has(parts, ".POPC.INC.")) {
        opcode->op = GSIM_OP_REDUCE;
        opcode->flags = GSIM_INCREMENT;
    } else if (is_atomic && !(opcode->traits & SASS_SHARED) &&
               (has(parts, ".F16") || has(parts, ".BF16") || has(parts, ".F32") ||
                has(parts, ".F64"))) {
        opcode->flags = GSIM_FLOAT_ATOMIC;
    } else if (!is_atomic && (has(parts, ".STRONG.GPU.") || has(parts, ".STRONG.SYS.") ||
                              has(parts, ".BYPASS.") || has(parts, ".CG."))) {
        opcode->flags = GSIM_BYPASS_L1;
    }
}

static void describe(const Parts *parts, SassOpcode *opcode) {
    if (has(parts, ".WARPGROUP.DEPBAR.")) opcode->op = GSIM_OP_GROUP_WAIT;
    if (opcode->op == GSIM_OP_FP64 || has(parts, ".WIDE.") || has(parts, ".64."))
        opcode->result_registers = 2;
    if (opcode->traits & SASS_SETS_PREDICATE) opcode->flags = GSIM_GUARD_RESULT;
    if (gs_operation_info[opcode->op].payload == PAYLOAD_ACCESS) describe_access(parts, opcode);
    switch (opcode->op) {
    case GSIM_OP_MMA:
    case GSIM_OP_MMA_FP64:
    case GSIM_OP_WGMMA: describe_product(parts, opcode); break;
    case GSIM_OP_FENCE:
        opcode->flags = has(parts, ".MEMBAR.") && !has(parts, ".CTA.") ? GSIM_GPU_SCOPE : 0;
        break;
    case GSIM_OP_BARRIER: opcode->flags = has(parts, ".ARV.") ? GSIM_ARRIVE_ONLY : 0; break;
    case GSIM_OP_BULK:
        opcode->detail = has(parts, "RED")                                ? GSIM_BULK_REDUCE
                         : has(parts, ".UTMASTG.") || has(parts, ".G.S.") ? GSIM_BULK_STORE
                                                                          : GSIM_BULK_LOAD;
        break;
    case GSIM_OP_COMMIT:
    case GSIM_OP_GROUP_WAIT:
        opcode->detail = has(parts, ".WARPGROUP.")      ? GROUP_PRODUCTS
                         : has(parts, ".UTMACMDFLUSH.") ? GROUP_BULK
                                                        : GROUP_LOADS;
        break;
    default: break;
    }
}

SassOpcode gs_sass_opcode(Slice name) {
    Parts parts;
    char base[sizeof parts.text];
    snprintf(parts.text, sizeof parts.text, ".%.*s.",
             (int)min_u32(name.length, sizeof parts.text - 3), name.text);
    snprintf(base, sizeof base, " %.*s ", (int)min_u64(strcspn(parts.text + 1, "."), 100),
             parts.text + 1);
    SassOpcode opcode = {GSIM_OP_ALU, SASS_UNKNOWN, .lanes = UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (!strstr(classes[i].names, base)) continue;
        opcode.op = classes[i].op;
        opcode.traits = classes[i].traits;
        describe(&parts, &opcode);
    }
    opcode.result_registers = max_u32(opcode.result_registers, 1);
    return opcode;
}
