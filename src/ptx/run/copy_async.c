// cp.async: each lane copies a few bytes to shared memory, as the instruction is issued.
#include "ptx/run/draft.h"
#include "ptx/run/locate.h"

static void copy_each_lane(Executor *executor, const Instruction *instruction, uint32_t bytes) {
    Addresses *seen = &executor->effects[instruction->effects_at].addresses;
    // It sees the lanes together, as it does on the short way.
    Survey *survey = executor->survey;
    executor->survey = NULL;
    seen->mask = 0;
    seen->space = SPACE_GLOBAL;
    seen->width = (uint8_t)bytes;
    FOR_EACH_BIT (lane, executor->mask) {
        const uint32_t given =
            (uint32_t)source_value(executor, instruction, COPY_SOURCE_BYTES, lane);
        const uint32_t read =
            instruction->copy.may_ignore_source ? (given & 1 ? 0 : bytes) : min_u32(given, bytes);
        uint8_t *to =
            gs_locate_own(executor, instruction, (uint32_t)lane, MOD_SHARED,
                          source_value(executor, instruction, COPY_TO, lane), bytes, bytes)
                .bytes;
        memset(to + read, 0, bytes - read);
        if (!read) continue;
        const Located from =
            gs_locate(executor, instruction, (uint32_t)lane, MOD_GLOBAL,
                      source_value(executor, instruction, COPY_FROM, lane), read, bytes);
        memcpy(to, gs_read_span(executor, from, read), read);
        seen->mask |= 1U << lane;
        seen->of_lane[lane] = from.traced;
    }
    executor->survey = survey;
    if (survey) gs_survey_lanes(survey, seen->of_lane, seen->mask, bytes, false);
}

// Returns false unless each lane copies all its bytes, from memory that nothing has lately written.
ALWAYS_INLINE bool copy_whole_lanes(Executor *executor, const Instruction *instruction,
                                    uint32_t bytes) {
    const uint32_t mask = executor->mask,
                   *given = source_words(executor, instruction, COPY_SOURCE_BYTES);
    uint32_t short_lanes = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        short_lanes |= (given[lane] ^ bytes) & lane_flag(mask, lane);
    Spread to, from;
    if (short_lanes || instruction->copy.may_ignore_source ||
        !find_spread(executor, instruction, (Pointer){instruction->sources[COPY_TO], 0, MOD_SHARED},
                     mask, bytes, &to) ||
        !find_spread(executor, instruction,
                     (Pointer){instruction->sources[COPY_FROM], 0, MOD_GLOBAL}, mask, bytes,
                     &from) ||
        to.space != SPACE_SHARED ||
        (from.allocation & ((executor->view ? executor->view->allocations : 0) |
                            (executor->draft ? executor->draft->watched : 0) |
                            (executor->memory ? executor->memory->open.allocations : 0))))
        return false;
    show_spread(executor, instruction, &from, mask, bytes, false);
    if (executor->draft) executor->draft->read |= from.allocation;
    FOR_EACH_BIT (lane, mask)
        memcpy(to.bytes + to.offsets[lane], from.bytes + from.offsets[lane], bytes);
    return true;
}

ALWAYS_INLINE void copy_async(Executor *executor, const Instruction *instruction) {
    const uint32_t bytes = source_words(executor, instruction, COPY_BYTES)[0];
    if (!(bytes == WIDEST_ACCESS ? copy_whole_lanes(executor, instruction, WIDEST_ACCESS)
                                 : copy_whole_lanes(executor, instruction, bytes)))
        copy_each_lane(executor, instruction, bytes);
    executor->writes++;
}
FAST_HANDLER(copy_async, copy_async(executor, instruction))
