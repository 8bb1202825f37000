#include "mem/address_map.h"

#include "sched/packet.h"

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

AddressMap gs_address_map(const Config *config) {
    const uint64_t slices = config->l2_slices, channels = config->dram_channels;
    const uint64_t lanes = slices / common_divisor(slices, channels) * channels;
    // Near the golden section, unless the product with a lane would then overflow.
    uint64_t stride = max_u64(1, min_u64(lanes * 618 / 1000, UINT32_MAX / lanes - 1));
    while (common_divisor(stride, lanes) != 1) stride--;
    return (AddressMap){
        .granule_lines = divisor_of(config->l2_interleave / LINE_BYTES),
        .lanes = divisor_of(lanes),
        .slice_lanes = divisor_of(lanes / slices),
        .channel_lanes = divisor_of(lanes / channels),
        .stride = (uint32_t)stride,
        .slices = (uint32_t)slices,
        .second_half = (uint32_t)(config->l2_halves == 2 && slices > 1 ? slices / 2 : slices),
    };
}
