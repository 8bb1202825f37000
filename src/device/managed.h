// Managed memory: tells the model what the program does with its pages.
//
// The data never moves. To see which pages the host touches, they are unmapped whenever the chip
// has run, which keeps their contents, and the kernel's page table is read before it runs again.
#pragma once

#include "device/location.h"
#include "device/stream.h"

// The flags and the advice are CUDA's.
Status gs_allocate_managed(Device *device, void **pointer, uint64_t size, unsigned flags);
Status gs_take_advice(Device *device, uint64_t address, uint64_t size, unsigned advice,
                      Location location);
Status gs_prefetch(Device *device, uint64_t address, uint64_t size, Location location,
                   unsigned flags, Stream *stream);

// pages.c
void gs_note_page_change(Device *device, uint64_t address, uint64_t size, PageAction action);
// Before and after the chip runs.
void gs_gather_touches(Device *device);
void gs_forget_touches(Device *device);
// Before work is submitted: submits what has happened to the pages since the last time.
Status gs_announce_pages(Device *device);
// For a launch that only executes, and so cannot fault on the pages that it uses.
void gs_assume_pages_fetched(Device *device);
