// Carries a live run's settings to the program. A config points to its policies, so it is built
// anew there, from the plug-ins' paths and the options that were changed.
#include "api/program/parcel.h"
#include "api/program/protocol.h"
#include "config/value.h"

static bool can_cross(const Config *config, const gsim_policy *policy) {
    for (uint32_t i = 0; i < config->policy_count; i++)
        if (config->policies[i].policy == policy) return config->policies[i].origin != NULL;
    return false;
}

static const gsim_policy *left_behind_by(const Config *config, const Option *option) {
    FOR_EACH_BIT (choice, gs_named_policies(config, option))
        if (!config->policies[choice].origin) return chosen_policy(config, choice);
    return NULL;
}

const char *gs_policy_left_behind(const Config *config) {
    for (const Option *option = gs_options; option < gs_options + OPTION_COUNT; option++) {
        const gsim_policy *policy = left_behind_by(config, option);
        if (policy) return policy->name;
    }
    return NULL;
}

static void send_text(Parcel *parcel, const char *text) {
    gs_pack_text(parcel, &text);
}

static const char *receive_text(Parcel *parcel) {
    const char *text = NULL;
    gs_pack_text(parcel, &text);
    return text;
}

static void send_config(Parcel *parcel, const Config *config) {
    const Option *option;
    Config initial;
    if (!gs_config_init(&initial, parcel->arena->error)) gs_reraise(parcel->arena);
    for (uint32_t i = 1; i < config->policy_count; i++) {
        const char *origin = config->policies[i].origin;
        if (origin && *origin && origin != config->policies[i - 1].origin)
            send_text(parcel, origin);
    }
    send_text(parcel, NULL);
    for (size_t i = 0; (option = option_at(config, i)); i++) {
        if (option->owner ? !can_cross(config, option->owner)
            : names_policies(option)
                ? left_behind_by(config, option) != NULL
                : option_value(config, option) == option_value(&initial, option))
            continue;
        send_text(parcel, option->key);
        send_text(parcel, gs_value_text(config, option, option_value(config, option)).text);
    }
    send_text(parcel, NULL);
}

static void receive_config(Parcel *parcel, Config *config) {
    gsim_error *error = parcel->arena->error;
    bool is_good = gs_config_init(config, error);
    for (const char *path; is_good && (path = receive_text(parcel));)
        is_good = gs_config_load_plugin(config, path, error);
    for (const char *key; is_good && (key = receive_text(parcel));) {
        const char *value = receive_text(parcel);
        is_good = gs_config_set(config, key, value ? value : "", error);
    }
    if (!is_good) gs_reraise(parcel->arena);
}

static void pack_settings(Parcel *parcel, void *object) {
    LiveSettings *settings = object;
    gs_pack_bytes(parcel, settings, offsetof(LiveSettings, config));
    gs_pack_text(parcel, &settings->choice.kernel);
    gs_pack_text(parcel, &settings->terminal);
    gs_pack_text(parcel, &settings->warning);
    if (parcel->is_reading)
        receive_config(parcel, &settings->config);
    else
        send_config(parcel, &settings->config);
    PACK(parcel, settings->config.checked_against);
    PACK(parcel, settings->config.name);
}

bool gs_settings_send(const LiveSettings *settings, const char *path, gsim_error *error) {
    return gs_parcel_send(path, pack_settings, settings, error);
}

bool gs_settings_receive(LiveSettings *settings, const char *path, Arena *arena,
                         gsim_error *error) {
    return gs_parcel_receive(path, pack_settings, settings, arena, error);
}
