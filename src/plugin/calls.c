// What hooks can call: the functions of mechanism.h, with the checks of their arguments.
#include "plugin/router.h"

#include <inttypes.h>

enum { MOST_MESSAGES = 1 << 16, SECTOR_MASKS = 16, ADDRESS_LIMIT_BITS = 39 };

// NULL unless it is a mechanism's.
static MechanismUnit *caller_of(gsim_unit *unit, const char *function) {
    PolicyUnit *own = (PolicyUnit *)unit;
    return own->is_of_mechanism || gs_complain(own, "only a mechanism can call %s", function)
               ? (MechanismUnit *)own
               : NULL;
}

static MechanismUnit *caller_in_sm(gsim_unit *unit, const char *function) {
    MechanismUnit *caller = caller_of(unit, function);
    return caller && (caller->hooks->place == GSIM_IN_SM ||
                      gs_complain(&caller->own, "%s was called outside an SM", function))
               ? caller
               : NULL;
}

static uint64_t read_option(gsim_unit *unit, const char *key) {
    const PolicyUnit *own = (const PolicyUnit *)unit;
    const Option *option = gs_option_named(own->plugins->config, key);
    if (option && !names_policies(option)) return option_value(own->plugins->config, option);
    return gs_complain(own, "gsim_read_option was given '%.64s', which is no number of the config",
                       key);
}

static bool counts(const MechanismUnit *unit, gsim_part part, uint32_t index) {
    if (part != GSIM_PART_GPU) return gs_counters[index].part == part;
    return unit->hooks->place == GSIM_IN_MMU && gs_counters[index].is_of_mmu;
}

static uint64_t read_counter(gsim_unit *unit, const char *name) {
    const MechanismUnit *caller = caller_of(unit, "gsim_read_counter");
    if (!caller) return 0;
    const Plugins *plugins = caller->own.plugins;
    const Account *account =
        &gs_engine_ledger(plugins->engine)->accounts.items[caller->site->account];
    uint32_t index = 0;
    while (index < COUNTER_COUNT && strcmp(gs_counters[index].name, name) != 0) index++;
    if (index == COUNTER_COUNT || !counts(caller, account->part, index))
        return gs_complain(&caller->own,
                           "gsim_read_counter was given '%.64s', which %s does not count", name,
                           gs_place_name(caller->hooks->place));
    if (gs_counters[index].needs_detail && !caller->hooks->reads_stalls)
        return gs_complain(&caller->own,
                           "gsim_read_counter was given '%s', which needs reads_stalls", name);
    uint64_t sum = account->closed.values[index];
    for (uint32_t slot = 0; slot < KERNEL_SLOTS; slot++) sum += account->slots[slot].values[index];
    return sum;
}

static const Site *site_of_receiver(const MechanismUnit *sender, const gsim_message *message) {
    const Plugins *plugins = sender->own.plugins;
    const gsim_hooks *hooks =
        gs_hooks_in(chosen_policy(plugins->config, sender->choice), message->place);
    return hooks && hooks->message &&
                   message->number < gs_places_of(plugins->config, message->place)
               ? plugins->sites_in[message->place][message->number]
               : NULL;
}

static void send(gsim_unit *unit, const gsim_message *message, uint32_t delay) {
    MechanismUnit *caller = caller_of(unit, "gsim_send");
    if (!caller) return;
    Site *site = caller->site;
    const Site *receiver = site_of_receiver(caller, message);
    if (!receiver) {
        gs_complain(
            &caller->own,
            "gsim_send was given place %d and number %u, where it has no unit with the hook "
            "`message`",
            message->place, message->number);
    } else if (site->messages.count >= MOST_MESSAGES) {
        gs_complain(&caller->own, "gsim_send was called with %d messages waiting", MOST_MESSAGES);
    } else {
        const RoutedMessage routed = {{message->words[0], message->words[1]},
                                      (uint16_t)receiver->number,
                                      (uint16_t)unit->number,
                                      caller->choice,
                                      (uint8_t)message->place,
                                      (uint8_t)caller->hooks->place};
        site->lacks_memory |=
            !gs_delay(&site->messages, &routed, receiver != site, (gsim_fate){.delay = delay},
                      false, unit->cycle + (receiver == site));
        site->has_news = true;
    }
}

static bool request(gsim_unit *unit, gsim_access_kind kind, uint64_t address, uint32_t sectors) {
    MechanismUnit *caller = caller_of(unit, "gsim_request");
    if (!caller) return false;
    Site *site = caller->site;
    const gsim_place place = caller->hooks->place;
    const AddedRequest added = {address, kind, (uint8_t)sectors, caller->own.slot};
    if (!sectors || sectors >= SECTOR_MASKS)
        return gs_complain(&caller->own, "gsim_request was given the sectors %u, and not 1 to 15",
                           sectors);
    if (address >> ADDRESS_LIMIT_BITS)
        return gs_complain(
            &caller->own,
            "gsim_request was given the address 0x%" PRIx64 ", which has over 39 bits", address);
    if (kind == GSIM_PREFETCH ? place != GSIM_IN_SM && place != GSIM_IN_SLICE
                              : (kind != GSIM_READ && kind != GSIM_WRITE) || !caller->add)
        return gs_complain(&caller->own,
                           "gsim_request was given the kind %d: a prefetch needs a cache, and a "
                           "read or a write the hook `answered`",
                           kind);
    if (!(site->plugins->running & bit_at(added.slot))) return false;
    site->has_news = true;
    if (kind != GSIM_PREFETCH) return caller->add(caller->adder, &added, unit->cycle);
    if (fifo_size(&site->prefetches) >= MOST_DELAYED * sizeof added) return false;
    fifo_push(&site->prefetches, &added, sizeof added);
    site->lacks_memory |= site->prefetches.bytes.failed;
    return true;
}

static void release(gsim_unit *unit, uint64_t key) {
    MechanismUnit *caller = caller_of(unit, "gsim_release");
    if (!caller || !(key || gs_complain(&caller->own, "gsim_release was given 0, which is no key")))
        return;
    for (uint32_t i = 0; i < caller->delays.count; i++)
        caller->site->lacks_memory |= !gs_delay_release(caller->delays.items[i], key, unit->cycle);
    caller->site->has_news = true;
}

static void hold_warp(gsim_unit *unit, uint32_t warp, gsim_hold hold) {
    MechanismUnit *caller = caller_in_sm(unit, "gsim_hold_warp");
    if (caller) caller->site->sm_calls->hold_warp(caller, warp, hold);
}

static void pause_block(gsim_unit *unit, uint32_t place, bool is_paused) {
    MechanismUnit *caller = caller_in_sm(unit, "gsim_pause_block");
    if (caller) caller->site->sm_calls->pause_block(caller, place, is_paused);
}

static gsim_sm_state look_at_sm(gsim_unit *unit) {
    const MechanismUnit *caller = caller_in_sm(unit, "gsim_look_at_sm");
    return caller ? caller->site->sm_calls->look(caller->site->sm) : (gsim_sm_state){0};
}

const struct gsim_calls gs_calls = {read_option, read_counter, send,        request,
                                    release,     hold_warp,    pause_block, look_at_sm};
