#include "device/managed.h"

#include "device/memory.h"

Status gs_allocate_managed(Device *device, void **pointer, uint64_t size, unsigned flags) {
    enum { ATTACH_GLOBAL = 1, ATTACH_HOST = 2 };
    REQUIRE(flags == ATTACH_GLOBAL || flags == ATTACH_HOST, STATUS_BAD_VALUE);
    TRY(gs_allocate(device, pointer, size, ALLOCATION_MANAGED));
    // A page that it shares with the allocation before it is already somewhere.
    const uint64_t first = round_up(address_of(*pointer), MANAGED_PAGE_BYTES),
                   end = round_up(address_of(*pointer) + size, MANAGED_PAGE_BYTES);
    if (first < end) gs_gather_touches(device);
    gs_note_page_change(device, first, end - first, PAGES_ALLOCATED);
    return STATUS_OK;
}

// A module's managed variables stay on the device, so nothing is done for them.
static Status check_range(const Device *device, uint64_t address, uint64_t size, bool *can_move) {
    const Allocation *allocation = gs_space_find(&device->machine.space, address, size);
    REQUIRE(size && allocation &&
                (allocation->kind == ALLOCATION_MANAGED || allocation->kind == ALLOCATION_VARIABLE),
            STATUS_BAD_VALUE);
    *can_move = allocation->kind == ALLOCATION_MANAGED;
    return STATUS_OK;
}

static Status check_location(Location location) {
    REQUIRE(location.type >= LOCATION_DEVICE && location.type <= LOCATION_CURRENT_NUMA,
            STATUS_BAD_VALUE);
    return location.type != LOCATION_DEVICE || location.id == 0 ? STATUS_OK : STATUS_BAD_ORDINAL;
}

Status gs_take_advice(Device *device, uint64_t address, uint64_t size, unsigned advice,
                      Location location) {
    enum { READ_MOSTLY = 1, NOT_READ_MOSTLY, PREFER, NOT_PREFER, ACCESSED_BY, NOT_ACCESSED_BY };
    static const PageAction actions[] = {
        [READ_MOSTLY] = PAGES_READ_MOSTLY, [NOT_READ_MOSTLY] = PAGES_NOT_READ_MOSTLY,
        [PREFER] = PAGES_PREFER_DEVICE,    [NOT_PREFER] = PAGES_PREFER_DEVICE,
        [ACCESSED_BY] = PAGES_MAPPED,      [NOT_ACCESSED_BY] = PAGES_NOT_MAPPED};
    const bool is_host = location.type != LOCATION_DEVICE;
    bool can_move = false;
    REQUIRE(advice >= READ_MOSTLY && advice <= NOT_ACCESSED_BY, STATUS_BAD_VALUE);
    TRY(check_range(device, address, size, &can_move));
    if (advice == PREFER || advice >= ACCESSED_BY) TRY(check_location(location));
    // A host on PCIe cannot map the device's memory, so naming it as a user changes nothing.
    if (!can_move || (advice >= ACCESSED_BY && is_host)) return STATUS_OK;
    gs_gather_touches(device);
    gs_note_page_change(device, address, size,
                        advice == PREFER && is_host ? PAGES_PREFER_HOST : actions[advice]);
    return STATUS_OK;
}

Status gs_prefetch(Device *device, uint64_t address, uint64_t size, Location location,
                   unsigned flags, Stream *stream) {
    bool can_move = false;
    REQUIRE(!flags, STATUS_BAD_VALUE);
    TRY(check_range(device, address, size, &can_move));
    TRY(check_location(location));
    const Transfer transfer = {.to.address = address,
                               .from.address = address,
                               .width = size,
                               .height = 1,
                               .depth = 1,
                               .has_moved = true,
                               .migration = location.type == LOCATION_DEVICE ? MIGRATES_TO_DEVICE
                                                                             : MIGRATES_TO_HOST};
    return gs_submit(device, stream,
                     can_move ? &(Work){WORK_TRANSFER, .transfer = transfer} : &(Work){0});
}
