// What a mechanism may have in each place, and which mechanisms go together.
#include "config/config.h"

#include "base/bits.h"

#include <string.h>

enum {
    IN_SM = 1 << GSIM_IN_SM,
    IN_CACHES = IN_SM | 1 << GSIM_IN_SLICE,
    IN_CHANNEL = 1 << GSIM_IN_CHANNEL,
    IN_DISPATCHER = 1 << GSIM_IN_DISPATCHER,
    IN_MMU = 1 << GSIM_IN_MMU,
    ON_THE_WAY = IN_CACHES | IN_CHANNEL | 1 << GSIM_BELOW_L1 | 1 << GSIM_BELOW_L2,
};

typedef struct HookRule {
    const char *name;
    size_t offset;
    uint32_t places;
    uint32_t alone_in;   // the places where only one mechanism can have it
    const char *keys[2]; // of the options whose policy it replaces: in an SM, and elsewhere
} HookRule;

#define HOOK(name, ...) \
    { #name, offsetof(gsim_hooks, name), __VA_ARGS__ }

// Those that any place may have are left out.
static const HookRule rules[] = {
    HOOK(block_starts, .places = IN_SM),
    HOOK(block_ends, .places = IN_SM),
    HOOK(accessed, .places = IN_CACHES),
    HOOK(filled, .places = IN_CACHES),
    HOOK(evicted, .places = IN_CACHES),
    HOOK(request, ON_THE_WAY, .alone_in = IN_SM),
    HOOK(reply, .places = ON_THE_WAY & ~IN_SM),
    HOOK(answered, .places = ON_THE_WAY),
    HOOK(page_fault, IN_MMU, .alone_in = IN_MMU),
    HOOK(pick_warp, IN_SM, IN_SM, {"sm.scheduler"}),
    HOOK(choose_victim, IN_CACHES, IN_CACHES, {"l1.replacement", "l2.replacement"}),
    HOOK(touch_way, .places = IN_CACHES),
    HOOK(bypasses, IN_CACHES, IN_CACHES, {"l1.replacement", "l2.replacement"}),
    HOOK(prefetch, IN_CACHES, IN_CACHES, {"l1.prefetcher", "l2.prefetcher"}),
    HOOK(rank_request, IN_CHANNEL, IN_CHANNEL, {NULL, "dram.scheduler"}),
    HOOK(turns_bus, .places = IN_CHANNEL),
    HOOK(place_block, IN_DISPATCHER, IN_DISPATCHER, {NULL, "launch.placement"}),
    HOOK(choose_clock, IN_DISPATCHER, IN_DISPATCHER, {NULL, "power.governor"}),
};

const char *gs_place_name(gsim_place place) {
    static const char *const names[PLACE_COUNT] = {
        "an SM",     "the link below an L1", "an L2 slice", "the link below an L2 slice",
        "a channel", "the dispatcher",       "the MMU"};
    return names[place];
}

uint32_t gs_places_of(const Config *config, gsim_place place) {
    switch (place) {
    case GSIM_IN_SM:
    case GSIM_BELOW_L1: return (uint32_t)config->gpu_sms;
    case GSIM_IN_SLICE:
    case GSIM_BELOW_L2: return (uint32_t)config->l2_slices;
    case GSIM_IN_CHANNEL: return (uint32_t)config->dram_channels;
    default: return 1;
    }
}

const gsim_hooks *gs_hooks_in(const gsim_policy *mechanism, gsim_place place) {
    for (uint32_t i = 0; i < GSIM_MECHANISM_UNITS; i++)
        if (mechanism->units[i] && mechanism->units[i]->place == place) return mechanism->units[i];
    return NULL;
}

static bool check_unit(const gsim_hooks *hooks, uint64_t *places, gsim_error *error) {
    if ((uint32_t)hooks->place >= PLACE_COUNT)
        return FAIL(error, GSIM_BAD_INPUT, "a unit's place, %d, is no gsim_place", hooks->place);
    const char *place = gs_place_name(hooks->place);
    const uint64_t most = bit_at(hooks->place) & (IN_DISPATCHER | IN_MMU) ? 64 : 1;
    if (*places & bit_at(hooks->place))
        return FAIL(error, GSIM_BAD_INPUT, "it has two units in %s", place);
    *places |= bit_at(hooks->place);
    if (hooks->state_bytes > most * MIB || hooks->set_bytes > KIB)
        return FAIL(error, GSIM_BAD_INPUT, "in %s it asks for more than %d MiB, or 1 KiB per set",
                    place, (int)most);
    for (const HookRule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (has_hook(hooks, rule->offset) && !(rule->places & bit_at(hooks->place)))
            return FAIL(error, GSIM_BAD_INPUT, "%s is never called in %s", rule->name, place);
    if ((hooks->touch_way || hooks->set_bytes) && !hooks->choose_victim)
        return FAIL(error, GSIM_BAD_INPUT, "touch_way and set_bytes need choose_victim");
    return !hooks->turns_bus || hooks->rank_request ||
           FAIL(error, GSIM_BAD_INPUT, "turns_bus needs rank_request");
}

bool gs_check_mechanism(const gsim_policy *mechanism, gsim_error *error) {
    static const char zeroes[offsetof(gsim_policy, units) - offsetof(gsim_policy, pick_warp)];
    uint64_t places = 0;
    if (mechanism->state_bytes || mechanism->set_bytes ||
        memcmp((const char *)mechanism + offsetof(gsim_policy, pick_warp), zeroes, sizeof zeroes) !=
            0)
        return FAIL(error, GSIM_BAD_INPUT, "a mechanism's hooks and state belong in its units");
    for (uint32_t i = 0; i < GSIM_MECHANISM_UNITS; i++)
        if (mechanism->units[i] && !check_unit(mechanism->units[i], &places, error)) return false;
    return true;
}

// The default is the first of its kind.
static bool has_default(const Config *config, const Option *option) {
    uint64_t first = 0;
    while (chosen_policy(config, first)->kind != option->least) first++;
    return option_value(config, option) == first;
}

static bool check_decision(const Config *config, const HookRule *rule, gsim_place place,
                           gsim_error *error) {
    const char *key = rule->keys[place != GSIM_IN_SM];
    const gsim_policy *decider = NULL;
    FOR_EACH_BIT (choice, config->gpu_mechanisms) {
        const gsim_policy *mechanism = chosen_policy(config, choice);
        if (!has_hook(gs_hooks_in(mechanism, place), rule->offset)) continue;
        if (decider)
            return FAIL(error, GSIM_BAD_INPUT,
                        "the mechanisms '%s' and '%s' do not go together: both have %s in %s",
                        decider->name, mechanism->name, rule->name, gs_place_name(place));
        decider = mechanism;
    }
    return !decider || !key || has_default(config, gs_option_named(config, key)) ||
           FAIL(error, GSIM_BAD_INPUT,
                "%s cannot be changed, since the mechanism '%s' has %s in its place", key,
                decider->name, rule->name);
}

bool gs_check_decisions(const Config *config, gsim_error *error) {
    for (const HookRule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        FOR_EACH_BIT (place, rule->alone_in)
            if (!check_decision(config, rule, (gsim_place)place, error)) return false;
    return true;
}
