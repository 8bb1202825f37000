// Follows which managed pages the host touches, and tells the model of changes to pages.
#include "device/managed.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

void gs_note_page_change(Device *device, uint64_t address, uint64_t size, PageAction action) {
    Bytes *changes = &device->managed.changes;
    PageChange *last = changes->size ? (PageChange *)(changes->data + changes->size) - 1 : NULL;
    if (last && last->action == action && address - last->address <= last->size)
        last->size = max_u64(last->size, address + size - last->address);
    else if (size)
        put_bytes(changes, &(PageChange){address, size, action}, sizeof(PageChange));
}

// No page can have been mapped again unless this process has had a page fault.
static bool has_faulted(Device *device) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const long before = device->managed.host_faults;
    return (device->managed.host_faults = usage.ru_minflt + usage.ru_majflt) != before;
}

static void unmap_pages(const Device *device) {
    madvise(host_pointer(MANAGED_BASE), device->machine.space.managed_mapped, MADV_DONTNEED);
}

// proc(5) gives a word for each of the host's pages, whose top bit says that it is mapped.
static bool read_page_table(Device *device, int table) {
    const uint64_t host_page = (uint64_t)sysconf(_SC_PAGESIZE),
                   count = device->machine.space.managed_mapped / host_page;
    uint64_t words[1024];
    for (uint64_t first = 0; first < count; first += COUNT_OF(words)) {
        const uint64_t part = min_u64(COUNT_OF(words), count - first);
        if (pread(table, words, part * sizeof *words,
                  (off_t)((MANAGED_BASE / host_page + first) * sizeof *words)) !=
            (ssize_t)(part * sizeof *words))
            return false;
        for (uint64_t i = 0; i < part; i++)
            if (words[i] >> 63)
                gs_note_page_change(device,
                                    MANAGED_BASE + (first + i) * host_page / MANAGED_PAGE_BYTES *
                                                       MANAGED_PAGE_BYTES,
                                    MANAGED_PAGE_BYTES, PAGES_TO_HOST);
    }
    return true;
}

void gs_gather_touches(Device *device) {
    if (!device->machine.space.managed_mapped || !has_faulted(device)) return;
    const int table = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    device->managed.is_blind |= !read_page_table(device, table);
    if (table >= 0) close(table);
    unmap_pages(device);
}

void gs_forget_touches(Device *device) {
    if (device->machine.space.managed_mapped && has_faulted(device)) unmap_pages(device);
}

Status gs_announce_pages(Device *device) {
    Bytes *changes = &device->managed.changes;
    gs_gather_touches(device);
    REQUIRE(!changes->failed, STATUS_NO_MEMORY);
    if (device->managed.is_blind)
        gs_device_warn(device,
                       "/proc/self/pagemap cannot be read, so managed memory is timed as if "
                       "the host never touched it");
    for (size_t at = 0; at < changes->size; at += sizeof(PageChange))
        TRY(gs_queue_command(
            device, &(Command){COMMAND_PAGES, .pages = *(const PageChange *)(changes->data + at)},
            NULL, &(CommandId){0}));
    changes->size = 0;
    return STATUS_OK;
}

void gs_assume_pages_fetched(Device *device) {
    gs_note_page_change(device, MANAGED_BASE, device->machine.space.managed_mapped,
                        PAGES_TO_DEVICE);
}
