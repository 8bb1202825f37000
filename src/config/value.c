#include "config/value.h"

#include "base/bits.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

// Smallest first within a unit. KB and MB are left out because they can mean two things.
static const struct Suffix {
    OptionUnit unit;
    const char *text;
    uint64_t factor;
} suffixes[] = {
    {UNIT_BYTES, "B", 1},
    {UNIT_BYTES, "KiB", KIB},
    {UNIT_BYTES, "MiB", MIB},
    {UNIT_BYTES, "GiB", GIB},
    {UNIT_MHZ, "MHz", 1},
    {UNIT_MHZ, "GHz", 1000},
    {UNIT_NS, "ns", 1},
    {UNIT_NS, "us", 1000},
    {UNIT_NS, "ms", 1000000},
    {UNIT_CYCLES, "cycle", 1},
    {UNIT_CYCLES, "cycles", 1},
    {UNIT_WATTS, "W", 1},
    {UNIT_WATTS, "kW", 1000},
    {UNIT_MILLIWATTS, "mW", 1},
    {UNIT_MILLIWATTS, "W", 1000},
    {UNIT_MILLIVOLTS, "mV", 1},
    {UNIT_MILLIVOLTS, "V", 1000},
    {UNIT_FEMTOJOULES, "fJ", 1},
    {UNIT_FEMTOJOULES, "pJ", 1000},
    {UNIT_FEMTOJOULES, "nJ", 1000000},
};

static const char *const expected_forms[] = {
    [UNIT_COUNT] = "a whole number",
    [UNIT_BYTES] = "a size in B, KiB, MiB or GiB",
    [UNIT_MHZ] = "a frequency in MHz or GHz",
    [UNIT_CYCLES] = "a whole number of cycles",
    [UNIT_NS] = "a whole number of ns, or a time in us or ms",
    [UNIT_WATTS] = "a whole number of W, or a power in kW",
    [UNIT_MILLIWATTS] = "a whole number of mW, or a power in W",
    [UNIT_MILLIVOLTS] = "a whole number of mV, or a voltage in V",
    [UNIT_FEMTOJOULES] = "a whole number of fJ, or an energy in pJ or nJ",
};

static const char *skip_spaces(const char *text) {
    while (isspace((uint8_t)*text)) text++;
    return text;
}

static bool is_word(const char *text, const char *word) {
    text = skip_spaces(text);
    return strncasecmp(text, word, strlen(word)) == 0 && !*skip_spaces(text + strlen(word));
}

static uint64_t suffix_factor(OptionUnit unit, const char *text) {
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (suffixes[i].unit == unit && is_word(text, suffixes[i].text)) return suffixes[i].factor;
    return is_word(text, "") ? 1 : 0;
}

// In integers, since strtod would follow the locale of whichever program links the library.
static bool parse_quantity(OptionUnit unit, const char *text, uint64_t *value) {
    enum { MOST_DIGITS = 24 };
    Uint128 digits = 0, denominator = 1;
    uint32_t digit_count = 0;
    bool after_point = false;
    for (text = skip_spaces(text); isdigit((uint8_t)*text) || (*text == '.' && !after_point);
         text++) {
        if (*text == '.') {
            after_point = true;
            continue;
        }
        if (++digit_count > MOST_DIGITS) return false;
        digits = 10 * digits + (uint8_t)(*text - '0');
        if (after_point) denominator *= 10;
    }
    const Uint128 factor = suffix_factor(unit, text);
    const bool may_round = unit == UNIT_BYTES || unit == UNIT_MHZ;
    if (!digit_count || !factor || (!may_round && digits * factor % denominator)) return false;
    const Uint128 rounded = (digits * factor + denominator / 2) / denominator;
    *value = rounded > UINT64_MAX ? UINT64_MAX : (uint64_t)rounded;
    return true;
}

static bool parse_policy(const Config *config, const Option *option, const char *text,
                         uint64_t *value, gsim_error *error) {
    for (uint32_t i = 0; i < config->policy_count; i++)
        if (chosen_policy(config, i)->kind == option->least &&
            is_word(text, chosen_policy(config, i)->name))
            return *value = i, true;
    return FAIL(error, GSIM_BAD_INPUT, "%s: '%.100s' is none of %s, and no plug-in has added it",
                option->key, text, gs_value_range(config, option).text);
}

static bool parse_mechanisms(const Config *config, const Option *option, const char *text,
                             uint64_t *value, gsim_error *error) {
    uint64_t all = 0, one = 0;
    for (const char *rest = is_word(text, "none") ? NULL : text; rest;) {
        char name[LONGEST_KEY + 1];
        const size_t length = strcspn(rest, "+,");
        snprintf(name, sizeof name, "%.*s", (int)min_u64(length, LONGEST_KEY), rest);
        if (!parse_policy(config, option, name, &one, &(gsim_error){0}))
            return FAIL(error, GSIM_BAD_INPUT,
                        "%s: no plug-in that is loaded has a mechanism '%s' (there is %s)",
                        option->key, skip_spaces(name), gs_value_range(config, option).text);
        all |= bit_at(one);
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    *value = all;
    return true;
}

static ValueText names_of(const Config *config, uint64_t policies, const char *separator) {
    ValueText out = {"none"};
    size_t used = 0;
    FOR_EACH_BIT (i, policies) {
        snprintf(out.text + used, sizeof out.text - used, "%s%s", used ? separator : "",
                 chosen_policy(config, i)->name);
        used = strlen(out.text);
    }
    return out;
}

bool gs_value_parse(const Config *config, const Option *option, const char *text, uint64_t *value,
                    gsim_error *error) {
    uint64_t parsed = 0;
    if (option->unit == UNIT_POLICY) return parse_policy(config, option, text, value, error);
    if (option->unit == UNIT_MECHANISMS)
        return parse_mechanisms(config, option, text, value, error);
    if (!parse_quantity(option->unit, text, &parsed)) {
        return FAIL(error, GSIM_BAD_INPUT, "%s: '%.100s' is not %s (%s)", option->key, text,
                    expected_forms[option->unit], gs_value_range(config, option).text);
    }
    if (parsed < option->least || parsed > option->most)
        return FAIL(error, GSIM_BAD_INPUT, "%s: '%.100s' is out of range (%s)", option->key, text,
                    gs_value_range(config, option).text);
    *value = parsed;
    return true;
}

ValueText gs_value_text(const Config *config, const Option *option, uint64_t value) {
    ValueText out;
    if (names_policies(option)) return names_of(config, policies_in(option, value), "+");
    snprintf(out.text, sizeof out.text, "%" PRIu64, value);
    for (const struct Suffix *suffix = suffixes; suffix < suffixes + COUNT_OF(suffixes); suffix++) {
        const bool fits = suffix->factor == 1 || (value && value % suffix->factor == 0);
        if (suffix->unit != option->unit || !fits) continue;
        snprintf(out.text, sizeof out.text, "%" PRIu64 " %s", value / suffix->factor, suffix->text);
        if (value == 1) break;
    }
    return out;
}

ValueText gs_value_range(const Config *config, const Option *option) {
    ValueText out = {""};
    if (!names_policies(option)) {
        snprintf(out.text, sizeof out.text, "%.40s to %.40s",
                 gs_value_text(config, option, option->least).text,
                 gs_value_text(config, option, option->most).text);
        return out;
    }
    uint64_t of_its_kind = 0;
    for (uint32_t i = 0; i < config->policy_count; i++)
        if (chosen_policy(config, i)->kind == option->least) of_its_kind |= bit_at(i);
    return names_of(config, of_its_kind, ", ");
}
