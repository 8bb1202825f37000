// Carries a live run's results back from the program. Plain members travel by themselves; each
// pointer needs a line here.
#include "api/program/parcel.h"
#include "api/program/protocol.h"
#include "report/results.h"

static void pack_kernel(Parcel *parcel, KernelResult *kernel) {
    gs_pack_text(parcel, &kernel->name);
    gs_pack_text(parcel, &kernel->failure);
    gs_pack_text(parcel, &kernel->code);
    gs_pack_text(parcel, &kernel->stand_in);
    gs_pack_text(parcel, &kernel->ranges);
    gs_pack_text(parcel, &kernel->occupancy_limit);
}

static void pack_listing(Parcel *parcel, Listing *listing) {
    gs_pack_text(parcel, &listing->name);
    PACK_ITEMS(parcel, listing->lines);
    for (uint32_t i = 0; i < listing->lines.count; i++) {
        LineResult *line = &listing->lines.items[i];
        gs_pack_text(parcel, &line->machine);
        gs_pack_text(parcel, &line->ptx);
        gs_pack_text(parcel, &line->file);
        gs_pack_text(parcel, &line->source);
    }
}

// What follows from the config, which points into its own process, is made again here.
static void receive_members(Parcel *parcel, Results *results) {
    Results sent;
    PACK(parcel, sent);
    sent.arena = results->arena;
    sent.config = results->config;
    sent.settings = results->settings;
    sent.counters = results->counters;
    sent.listing_numbers = (NameMap){0};
    sent.open_blocks = NULL;
    *results = sent;
    gs_results_describe_config(results);
}

static void pack_results(Parcel *parcel, void *object) {
    Results *results = object;
    if (parcel->is_reading)
        receive_members(parcel, results);
    else
        PACK(parcel, *results);
    PACK_ITEMS(parcel, results->parts);
    PACK_ITEMS(parcel, results->samples);
    PACK_ITEMS(parcel, results->blocks);
    PACK_ITEMS(parcel, results->kernels);
    for (uint32_t i = 0; i < results->kernels.count; i++)
        pack_kernel(parcel, &results->kernels.items[i]);
    pack_kernel(parcel, &results->total);
    PACK_ITEMS(parcel, results->copies);
    for (uint32_t i = 0; i < results->copies.count; i++)
        gs_pack_text(parcel, &results->copies.items[i].kind);
    PACK_ITEMS(parcel, results->warnings);
    for (uint32_t i = 0; i < results->warnings.count; i++)
        gs_pack_text(parcel, &results->warnings.items[i]);
    gs_pack_text(parcel, &results->stray_write);
    PACK_ITEMS(parcel, results->listings);
    for (uint32_t i = 0; i < results->listings.count; i++) {
        Listing *listing = &results->listings.items[i];
        pack_listing(parcel, listing);
        if (parcel->is_reading)
            gs_names_put(parcel->arena, &results->listing_numbers, gs_slice(listing->name), i);
    }
    gs_pack_text(parcel, &results->host.trace_path);
    gs_pack_array(parcel, (void **)&results->host.profile, results->host.threads,
                  sizeof(WorkerProfile));
}

bool gs_results_send(const Results *results, const char *path, gsim_error *error) {
    return gs_parcel_send(path, pack_results, results, error);
}

bool gs_results_receive(Results *results, const char *path, gsim_error *error) {
    return gs_parcel_receive(path, pack_results, results, &results->arena, error);
}
