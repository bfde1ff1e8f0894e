/* Errors travel upward as text; only the command line prints them.
 *
 * A function that can fail takes `struct error *` last and returns false or null. The message
 * names the file and the cause; the cure says what to do next. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

/* Starts as {0}. */
struct error {
    char *message;
    char *cure; /* may be null */
};

/* Each returns false, so that a caller can write `return error_set(...)`. */
PRINTF_LIKE(2) bool error_set(struct error *error, const char *format, ...);
/* Appends ": " and the text for errno. */
PRINTF_LIKE(2) bool error_set_errno(struct error *error, const char *format, ...);
PRINTF_LIKE(2) bool error_set_cure(struct error *error, const char *format, ...);

void error_deinit(struct error *error);
