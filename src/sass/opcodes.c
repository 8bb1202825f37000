#include "sass/opcodes.h"

#include "base/bits.h"

const SassRow gs_sass_rows[] = {
#define SASS(names, operation, traits, translator, words) {names, words, OP_##operation, traits},
#include "sass/opcodes.def"
#undef SASS
};

const SassRow *gs_sass_row(Slice name) {
    for (size_t i = 0; i < COUNT_OF(gs_sass_rows); i++)
        if (gs_list_has(gs_sass_rows[i].names, name)) return &gs_sass_rows[i];
    return NULL;
}
