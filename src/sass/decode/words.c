// Takes the dotted words of the instruction in hand.
#include "sass/decode/translator.h"

#include <ctype.h>

bool gs_is_named(const Translator *t, const char *name) {
    return gs_slice_is(t->parsed.name, name);
}

static bool is_free(const Translator *t, uint32_t index) {
    return !(t->taken_words >> index & 1);
}

bool gs_take(Translator *t, const char *word) {
    for (uint32_t i = 0; i < t->parsed.word_count; i++)
        if (is_free(t, i) && gs_slice_is(t->parsed.words[i], word))
            return t->taken_words |= 1U << i, true;
    return false;
}

static uint32_t place_in(const char *list, Slice word) {
    uint32_t place = 1;
    for (const char *at = list + 1; *at; at += strcspn(at, " ") + 1, place++)
        if (strcspn(at, " ") == word.length && memcmp(at, word.text, word.length) == 0)
            return place;
    return 0;
}

uint32_t gs_take_one_of(Translator *t, const char *words) {
    for (uint32_t i = 0; i < t->parsed.word_count; i++) {
        const uint32_t place = is_free(t, i) ? place_in(words, t->parsed.words[i]) : 0;
        if (place) return t->taken_words |= 1U << i, place;
    }
    return 0;
}

// PTX has the same names in lower case.
static Form form_named(Slice word) {
    char lower[16];
    Form form = {0};
    if (!word.length || word.length > sizeof lower) return form;
    for (uint32_t i = 0; i < word.length; i++)
        lower[i] = (char)tolower((unsigned char)word.text[i]);
    gs_form_add(&form, (Slice){lower, word.length});
    return form;
}

Type gs_take_type(Translator *t, Type otherwise) {
    for (uint32_t i = 0; i < t->parsed.word_count; i++) {
        const Type type = is_free(t, i) ? form_named(t->parsed.words[i]).type : TYPE_NONE;
        if (type_class(type) != CLASS_BITS) return t->taken_words |= 1U << i, type;
    }
    return otherwise;
}

Modifier gs_take_modifier(Translator *t, const char *words) {
    const uint32_t before = t->taken_words;
    if (!gs_take_one_of(t, words)) return MOD_NONE;
    const Form form = form_named(t->parsed.words[lowest_bit(t->taken_words ^ before)]);
    return (Modifier)(form.mode | form.operation | form.rounding);
}

uint32_t gs_take_flags(Translator *t, uint32_t allowed) {
    static const struct {
        const char *word;
        Flag flag;
    } flags[] = {{"FTZ", FLAG_FTZ},   {"SAT", FLAG_SAT},           {"SATFINITE", FLAG_SATFINITE},
                 {"RELU", FLAG_RELU}, {"NAN", FLAG_PROPAGATE_NAN}, {"XORSIGN", FLAG_XORSIGN},
                 {"OOB", FLAG_OOB}};
    uint32_t found = 0;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if ((allowed & flags[i].flag) && gs_take(t, flags[i].word)) found |= flags[i].flag;
    return found;
}

Modifier gs_take_rounding(Translator *t) {
    const Modifier rounding = gs_take_modifier(t, " RZ RM RP RN ");
    return rounding ? rounding : MOD_RN;
}
