#include "run/detail.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_INTERVAL = 128, MOST_SAMPLES = 1024, BLOCK_PLACES = 64 };

static int by_line(const void *first, const void *second) {
    const LineResult *a = first, *b = second;
    if (a->place != b->place) return a->place < b->place ? -1 : 1;
    return (a->ptx_line > b->ptx_line) - (a->ptx_line < b->ptx_line);
}

static Listing *listing_of(Results *results, const char *name) {
    uint32_t number = gs_names_find(&results->listing_numbers, gs_slice(name));
    if (number == NOT_FOUND) {
        APPEND(&results->arena, results->listings,
               (Listing){.name = gs_results_keep(results, name)});
        gs_names_put(&results->arena, &results->listing_numbers,
                     gs_slice(LAST(results->listings).name), number = results->listings.count - 1);
    }
    return &results->listings.items[number];
}

static LineResult *find_line(const Listing *listing, uint32_t count, const LineResult *like) {
    return count ? bsearch(like, listing->lines.items, count, sizeof(LineResult), by_line) : NULL;
}

static void merge_equal_lines(Listing *listing) {
    LineResult *lines = listing->lines.items;
    uint32_t kept = 0;
    qsort(lines, listing->lines.count, sizeof *lines, by_line);
    for (uint32_t i = 1; i < listing->lines.count; i++) {
        if (by_line(&lines[i], &lines[kept]) == 0)
            add_line_counts(&lines[kept].counts, &lines[i].counts);
        else
            lines[++kept] = lines[i];
    }
    listing->lines.count = kept + 1;
}

static const char *keep_slice(Results *results, Slice text) {
    return gs_arena_string(&results->arena, text.text, text.length);
}

static void add_texts(Results *results, const Listing *listing, ByteReader texts) {
    for (uint32_t number = 1; bytes_left(&texts); number++) {
        const ListedLine listed = read_listed_line(&texts);
        LineResult *line =
            find_line(listing, listing->lines.count,
                      &(LineResult){listed.ptx_line, .place = listed.machine.length ? number : 0});
        if (!line || *line->ptx || *line->machine) continue;
        *line = (LineResult){listed.ptx_line,
                             listed.source_line,
                             keep_slice(results, listed.ptx),
                             keep_slice(results, listed.file),
                             keep_slice(results, listed.source),
                             line->counts,
                             line->place,
                             listed.address,
                             keep_slice(results, listed.machine)};
    }
}

void gs_gather_lines(Results *results, const Kernel *kernel, uint32_t threads, Arena *scratch) {
    const Program *program = kernel->program;
    Listing *listing = listing_of(results, kernel->source->name);
    const uint32_t known = listing->lines.count;
    for (uint32_t i = 0; i < program->operations.count; i++) {
        const Operation *operation = &program->operations.items[i];
        LineResult added = {operation->ptx_line,
                            .ptx = "",
                            .file = "",
                            .source = "",
                            .place = operation->flags & OP_MACHINE_CODE ? i + 1 : 0,
                            .machine = ""};
        for (size_t worker = 0; worker < threads; worker++)
            add_line_counts(&added.counts,
                            &kernel->line_counts[worker * program->operations.count + i]);
        LineResult *line = find_line(listing, known, &added);
        if (line)
            add_line_counts(&line->counts, &added.counts);
        else if (line_cycles(&added.counts))
            APPEND(&results->arena, listing->lines, added);
    }
    if (listing->lines.count == known) return;
    merge_equal_lines(listing);
    // It is freed before anything else could raise on it.
    scratch->escape = results->arena.escape;
    scratch->error = results->arena.error;
    add_texts(results, listing, kernel->source->type->listing(kernel->source, scratch));
}

void gs_scale_lines(Results *results) {
    const KernelGroups groups = gs_group_kernels(results, &results->arena);
    for (Listing *listing = results->listings.items;
         listing < results->listings.items + results->listings.count; listing++) {
        const KernelResult *sum =
            &groups.all.items[gs_names_find(&groups.by_name, gs_slice(listing->name))].sum;
        LineResult *lines = listing->lines.items;
        uint64_t timed = 0;
        for (uint32_t i = 0; i < listing->lines.count; i++)
            timed += lines[i].counts.stalls[STALL_SELECTED];
        const double factor = ratio(sum->counters.stall_selected, timed);
        for (uint32_t i = 0; sum->skipped_blocks && i < listing->lines.count; i++)
            for (size_t j = 0; j < COUNT_OF(lines[i].counts.values); j++)
                lines[i].counts.values[j] =
                    (uint64_t)llround((double)lines[i].counts.values[j] * factor);
    }
}

static uint64_t sample_interval(const Results *results) {
    return results->samples.count ? results->samples.items[0].cycle : FIRST_INTERVAL;
}

uint64_t gs_next_sample(const Results *results) {
    return (results->samples.count + UINT64_C(1)) * sample_interval(results);
}

// A long run keeps every other sample, as often as needed.
void gs_take_sample(Results *results, uint64_t cycle, bool is_last) {
    const Counters *sum = &results->total.counters;
    while (results->samples.count && LAST(results->samples).cycle >= cycle)
        results->samples.count--;
    APPEND(&results->arena, results->samples,
           (Sample){cycle,
                    {sum->stall_selected, l2_traffic(sum), dram_traffic(sum),
                     (uint64_t)llround(joules_of(sum) * 1e12), sum->throttled_cycles}});
    if (results->samples.count < MOST_SAMPLES || is_last) return;
    results->samples.count /= 2;
    for (uint32_t i = 0; i < results->samples.count; i++)
        results->samples.items[i] = results->samples.items[2 * i + 1];
}

void gs_note_block(Results *results, const gsim_event *event) {
    if (!results->open_blocks)
        results->open_blocks =
            NEW(&results->arena, uint64_t, results->config.gpu_sms * BLOCK_PLACES);
    uint64_t *start = &results->open_blocks[event->unit * BLOCK_PLACES + event->block.place];
    if (event->kind == GSIM_BLOCK_START)
        *start = event->cycle;
    else if (results->blocks.count < GSIM_MAX_TIMELINE_BLOCKS)
        APPEND(&results->arena, results->blocks,
               (BlockStay){*start, event->cycle, (uint32_t)event->kernel, event->block.number,
                           (uint16_t)event->unit, (uint16_t)event->block.place});
}
