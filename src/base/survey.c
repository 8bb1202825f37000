#include "base/survey.h"

void gs_survey_trim(Survey *survey) {
    const size_t kept = TRAIL_TOUCHES * sizeof(Touch);
    Bytes *trail = &survey->trail;
    if (trail->size < kept + kept / 2) return;
    memmove(trail->data, trail->data + trail->size - kept, kept);
    trail->size = kept;
}

void gs_survey_merge(Survey *survey, Survey *added) {
    add_effort(&survey->effort, added->effort);
    if (survey->trail.capacity - survey->trail.size <= added->trail.size) gs_survey_trim(survey);
    put_bytes(&survey->trail, added->trail.data, added->trail.size);
    survey->trail.failed |= added->trail.failed;
    added->effort = (Effort){0};
    added->trail.size = 0;
}

void gs_survey_lanes(Survey *survey, const uint64_t *addresses, uint32_t mask, uint32_t width,
                     bool writes) {
    if (!mask) return;
    const uint64_t first = addresses[lowest_bit(mask)];
    uint64_t start = first, last = first;
    FOR_EACH_BIT (lane, mask) {
        if (addresses[lane] - last > SURVEYED_SECTOR_BYTES) {
            survey_touch(survey, start, last - start + width, writes);
            start = addresses[lane];
        }
        last = addresses[lane];
    }
    survey_touch(survey, start, last - start + width, writes);
    survey->effort.scatter += highest_bit(max_u64(first, last) - min_u64(first, last) + width);
}
