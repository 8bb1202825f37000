#include "commands/card.h"

enum {
    STEPS_PER_WINDOW = 16,
    // While no SM issues anything, steps grow to this many times their length.
    MOST_GROWTH = 1024,
    // After the limit first holds, the clock takes about this many windows to find its level.
    SETTLING_WINDOWS = 3,
    // Without an instruction, after which mechanisms' ticks rest.
    QUIET_NANOSECONDS = 1000000,
};

void gs_card_fit_chip(Card *card, Time now) {
    Meter *meter = &card->meter;
    if (!meter->config)
        *meter = (Meter){card->gpu->memory->config, card->gpu->memory->config->clock_core,
                         .policy_watts = gs_engine_ledger(card->gpu->engine)->policy_watts};
    gs_meter_set_clock(meter, meter->config->clock_core, now);
    card->step_at = NEVER;
}

void gs_card_lose_chip(Card *card, Time now) {
    gs_meter_drop_launches(&card->meter, now);
    FOR_EACH_BIT (path, card->gpu->copier->moving | card->gpu->copier->ended)
        gs_card_end_copy(card, (CopyPath)path);
}

static bool has_launched(const Card *card) {
    return card->step_at != NEVER;
}

static Time shortest_step(const Card *card) {
    return max_u64(card->meter.config->power_window * NANOSECOND / STEPS_PER_WINDOW,
                   2 * gs_engine_lookahead(card->gpu->engine));
}

void gs_card_end_copy(Card *card, CopyPath path) {
    const Copier *copier = card->gpu->copier;
    card->copied_bytes[copier->engines[path].kind] += gs_copier_moved_bytes(copier, path);
}

// Copies send packets only beside kernels, so they go by their bytes: each is read from DRAM, or
// written to it, or both.
static Counters copied(const Card *card) {
    const Copier *copier = card->gpu->copier;
    uint64_t bytes[COPY_KIND_COUNT];
    memcpy(bytes, card->copied_bytes, sizeof bytes);
    FOR_EACH_BIT (path, copier ? copier->moving | copier->ended : 0)
        bytes[copier->engines[path].kind] += gs_copier_moved_bytes(copier, (CopyPath)path);
    const uint64_t read = bytes[COPY_TO_HOST] + bytes[COPY_IN_DEVICE],
                   written = bytes[COPY_TO_DEVICE] + bytes[COPY_IN_DEVICE] + bytes[COPY_FILL];
    return (Counters){.l2_read_bytes = read,
                      .l2_write_bytes = written,
                      .host_bytes = bytes[COPY_TO_DEVICE] + bytes[COPY_TO_HOST],
                      .dram_read_bytes = read,
                      .dram_write_bytes = written,
                      .dram_activates = (read + written) / card->meter.config->dram_row_size};
}

static void count_copies(const Card *card, Meter *meter) {
    const Counters counters = copied(card);
    gs_meter_count(meter, BILL_OF_COPIES, &counters);
}

static void count_all(const Card *card, Meter *meter) {
    count_copies(card, meter);
    FOR_EACH_BIT (slot, card->gpu->used_slots) {
        const Counters counters =
            gs_sampler_counters_so_far(card->sampler, card->gpu, (uint32_t)slot);
        gs_meter_count(meter, (uint32_t)slot, &counters);
    }
}

void gs_card_start_launch(Card *card, uint32_t slot, Time time) {
    gs_meter_start_launch(&card->meter, slot, time);
    if (!has_launched(card)) {
        count_copies(card, &card->meter);
        card->average = gs_average_start(&card->meter, time);
        card->limit_from = time + card->meter.config->power_window * NANOSECOND;
    }
    card->active_at = time;
    card->step = shortest_step(card);
    card->step_at = min_u64(card->step_at, max_u64(time, card->average.at) + card->step);
}

// A policy's counters and energy belong to a launch, so it is only asked while one runs.
static uint64_t ask_governor(const Card *card, uint64_t allowed, Time now) {
    const Config *config = card->meter.config;
    const Recent *last = &card->average.last;
    PolicyUnit *own = card->gpu->dispatcher->governor;
    if (!card->gpu->used_slots) return allowed;
    const double cycles = last->microseconds * (double)config->clock_core;
    const gsim_power seen = {(uint32_t)card->meter.megahertz,
                             (uint32_t)least_clock(config),
                             (uint32_t)config->clock_core,
                             (uint32_t)allowed,
                             gs_recent_watts(&card->average.faded),
                             last->activity.instructions / last->sm_cycles /
                                 (double)config->gpu_sms,
                             last->activity.dram_bytes / cycles / dram_bytes_per_cycle(config)};
    const uint32_t chosen = own->policy->choose_clock(
        policy_at(own, lowest_bit(card->gpu->used_slots), now / period_of(config->clock_core)),
        &seen);
    return policy_answered(own, chosen >= seen.least_mhz && chosen <= seen.most_mhz, "choose_clock",
                           chosen, "from least_mhz to most_mhz")
               ? min_u64(chosen, allowed)
               : allowed;
}

static uint64_t next_clock(Card *card, Time now) {
    const Config *config = card->meter.config;
    const uint64_t top = config->clock_core,
                   allowed = card->ignores_limit
                                 ? top
                                 : gs_allowed_clock(&card->average.faded, &card->meter),
                   estimated = gs_sampler_clock(card->sampler, card->gpu);
    const Time settled_at = card->limit_from + SETTLING_WINDOWS * config->power_window * NANOSECOND;
    gs_sampler_expect_clock(card->sampler, card->gpu, now < settled_at && allowed < top);
    return estimated ? max_u64(estimated, least_clock(config))
                     : ask_governor(card, now < card->limit_from ? top : allowed, now);
}

void gs_card_step(Card *card) {
    const Time now = card->step_at, shortest = shortest_step(card);
    count_all(card, &card->meter);
    gs_average_step(&card->average, &card->meter, now);
    const uint64_t megahertz = next_clock(card, now);
    if (megahertz != card->meter.megahertz) {
        gs_meter_set_clock(&card->meter, megahertz, now);
        gs_engine_set_sm_period(card->gpu->engine, period_of(megahertz));
    }
    card->step = card->average.last.activity.instructions > 0
                     ? shortest
                     : min_u64(card->step + card->step / 4, MOST_GROWTH * shortest);
    card->step_at = now + card->step;
    if (card->average.last.activity.instructions > 0) card->active_at = now;
    gs_plugins_set_resting(card->gpu->plugins,
                           now > card->active_at + QUIET_NANOSECONDS * NANOSECOND);
}

Counters gs_card_launch_so_far(const Card *card, uint32_t slot) {
    Meter meter = card->meter;
    Counters counters = gs_sampler_counters_so_far(card->sampler, card->gpu, slot);
    gs_meter_end_launch(&meter, slot, gs_engine_time(card->gpu->engine), &counters);
    return counters;
}

BoardReading gs_card_read(const Card *card, Time time) {
    const Counters counters = copied(card);
    return (BoardReading){gs_meter_upkeep(&card->meter, time),
                          gs_meter_quote(&card->meter, BILL_OF_COPIES, &counters)};
}

PowerState gs_card_state(const Card *card, Time time) {
    Meter meter = card->meter;
    Average average = card->average;
    count_all(card, &meter);
    if (has_launched(card)) gs_average_step(&average, &meter, max_u64(time, average.at + 1));
    return (PowerState){(gs_meter_upkeep(&meter, time).idle + meter.activity.spent) / 1e12,
                        has_launched(card) ? gs_recent_watts(&average.faded)
                                           : gs_meter_idle_watts(&meter, meter.megahertz),
                        meter.megahertz};
}
