// Users' text, made safe for each place that it is shown in.
#pragma once

#include "base/arena.h"

#include <jansson.h>
#include <stdio.h>

// With whatever could steer a terminal, and anything but ASCII, as \xNN.
void gs_print_text(const char *text, FILE *stream);
// The same, cut short if it would fill a line.
void gs_print_label(const char *label, FILE *stream);
// The same whole, which the caller frees. NULL when out of memory.
char *gs_printable(const char *text);
// Names and paths need not be UTF-8, but JSON must. NULL when out of memory.
json_t *gs_json_text(const char *text);
// For an element's content or a quoted attribute.
void gs_print_html(const char *text, FILE *stream);
// The same, with an ellipsis in place of what follows its first `most` bytes.
void gs_print_html_start(const char *text, size_t most, FILE *stream);
// A field, which no spreadsheet takes for a formula.
void gs_print_csv(const char *text, FILE *stream);
