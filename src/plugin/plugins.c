#include "plugin/plugins.h"

#include "plugin/router.h"
#include "plugin/site.h"

Plugins *gs_plugins_create(Engine *engine, const Config *config, Arena *arena) {
    Plugins *plugins = NEW_PADDED(arena, Plugins, 1);
    *plugins = (Plugins){engine, config, arena, .newest_slot = KERNEL_SLOTS};
    for (uint32_t slot = 0; slot < LEDGER_SLOTS; slot++) plugins->kernels[slot].number = GSIM_NONE;
    bool has_messages = false;
    for (gsim_place place = 0; (uint32_t)place < PLACE_COUNT; place++)
        FOR_EACH_BIT (choice, config->gpu_mechanisms) {
            const gsim_hooks *hooks = gs_hooks_in(chosen_policy(config, choice), place);
            if (!hooks) continue;
            has_messages |= hooks->message != NULL;
            plugins->reads_stalls |= hooks->reads_stalls;
            plugins->sites_in[place] = NEW(arena, Site *, gs_places_of(config, place));
        }
    if (has_messages) plugins->router = gs_router_create(plugins);
    return plugins;
}

void gs_plugins_release(Plugins *plugins) {
    for (uint32_t i = 0; plugins && i < plugins->sites.count; i++)
        gs_site_release(plugins->sites.items[i]);
}

static void review_ticks(Plugins *plugins) {
    for (uint32_t i = 0; i < plugins->sites.count; i++)
        gs_site_review_ticks(plugins->sites.items[i], gs_site_present(plugins->sites.items[i]));
}

static void tell_of_kernel(Plugins *plugins, uint32_t slot, bool starts) {
    for (uint32_t i = 0; i < plugins->sites.count; i++) {
        Site *site = plugins->sites.items[i];
        FOR_EACH_UNIT (unit, site) {
            void (*hook)(gsim_unit *, const gsim_kernel *) =
                starts ? unit->hooks->kernel_starts : unit->hooks->kernel_ends;
            if (hook)
                hook(policy_at(&unit->own, slot, gs_site_present(site)), &plugins->kernels[slot]);
        }
    }
}

void gs_plugins_start_kernel(Plugins *plugins, uint32_t slot, const gsim_kernel *kernel) {
    plugins->kernels[slot] = *kernel;
    plugins->running |= bit_at(slot);
    plugins->newest_slot = slot;
    plugins->are_resting = false;
    tell_of_kernel(plugins, slot, true);
    review_ticks(plugins);
}

void gs_plugins_end_kernel(Plugins *plugins, uint32_t slot) {
    plugins->running &= ~bit_at(slot);
    tell_of_kernel(plugins, slot, false);
    if (plugins->newest_slot == slot)
        plugins->newest_slot = plugins->running ? highest_bit(plugins->running) : KERNEL_SLOTS;
    review_ticks(plugins);
}

void gs_plugins_set_resting(Plugins *plugins, bool are_resting) {
    if (plugins->are_resting == are_resting) return;
    plugins->are_resting = are_resting;
    review_ticks(plugins);
}

void gs_plugins_wake(Plugins *plugins) {
    bool has_news = false;
    for (uint32_t i = 0; i < plugins->sites.count; i++) {
        has_news |= plugins->sites.items[i]->has_news;
        plugins->sites.items[i]->has_news = false;
    }
    if (has_news) gs_engine_wake_all(plugins->engine);
}
