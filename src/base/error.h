// Filling in a gsim_error.
#pragma once

#include <gsim/error.h>
#include <stdarg.h>
#include <stdbool.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

void gs_error_set(gsim_error *error, gsim_status status, const char *format, ...) PRINTF_LIKE(3);
void gs_error_set_list(gsim_error *error, gsim_status status, const char *format, va_list values);

// Adds text in front of the message, such as the file and line that it is about.
void gs_error_prefix(gsim_error *error, const char *format, ...) PRINTF_LIKE(2);
// Adds text after the message. What does not fit is dropped.
void gs_error_append(gsim_error *error, const char *format, ...) PRINTF_LIKE(2);

// For `return FAIL(...)` in a function that returns whether it succeeded.
#define FAIL(error, ...) (gs_error_set(error, __VA_ARGS__), false)
#define NO_MEMORY_TEXT "out of memory"
#define OUT_OF_MEMORY ((const gsim_error){GSIM_FAILED, NO_MEMORY_TEXT})
#define FAIL_NO_MEMORY(error) (*(error) = OUT_OF_MEMORY, false)
// Whether that is its cause, whatever has been put in front of it.
bool gs_is_out_of_memory(const gsim_error *error);
