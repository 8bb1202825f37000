// What a program can set for the whole device: limits, flags and preferences.
#include "device/wait.h"

void gs_settings_reset(Device *device) {
    enum { DEFAULT_STACK_BYTES = 1024, DEFAULT_PRINTF_BYTES = 1 << 20 };
    memset(device->limits, 0, sizeof device->limits);
    device->limits[LIMIT_STACK] = DEFAULT_STACK_BYTES;
    device->limits[LIMIT_PRINTF] = DEFAULT_PRINTF_BYTES;
    device->machine.heap_limit = DEFAULT_HEAP_BYTES;
    device->cache_preference = PREFER_NONE;
}

uint64_t gs_shared_limit(const Config *config) {
    return config->shared_size - min_u64(config->shared_reserved, config->shared_size);
}

uint64_t gs_most_persisting(const Config *config) {
    return min_u64(config->l2_size * 5 / 8, INT32_MAX);
}

Status gs_limit_set(Device *device, Limit limit, uint64_t value) {
    REQUIRE(limit < LIMIT_COUNT, STATUS_BAD_LIMIT);
    if (limit == LIMIT_HEAP) {
        TRY(gs_wait_for_device(device));
        device->machine.heap_limit = value;
    } else if (limit == LIMIT_PERSISTING) {
        value = min_u64(value, gs_most_persisting(&device->config));
        device->persisting_resets += value < device->limits[limit];
    } else if (limit == LIMIT_FETCH_SIZE) {
        gs_device_warn(device, "the limit on the L2's fetch granularity has no effect");
    }
    device->limits[limit] = value;
    return STATUS_OK;
}

Status gs_limit_get(const Device *device, size_t *value, Limit limit) {
    REQUIRE(limit < LIMIT_COUNT, STATUS_BAD_LIMIT);
    return GIVE(value, limit == LIMIT_HEAP ? device->machine.heap_limit : device->limits[limit]);
}

Status gs_device_set_flags(Device *device, unsigned flags) {
    REQUIRE(flags <= UINT8_MAX, STATUS_BAD_VALUE);
    device->flags = flags;
    return STATUS_OK;
}

Status gs_device_prefer(Device *device, CachePreference preference) {
    REQUIRE(preference <= PREFER_EQUAL, STATUS_BAD_VALUE);
    device->cache_preference = preference;
    return STATUS_OK;
}

Status gs_reset_persisting(Device *device) {
    device->persisting_resets++;
    return STATUS_OK;
}
