/* Users' text (thread names, symbols, paths) may hold any bytes. */
#pragma once

#include <stdbool.h>

/* Whether the text is valid UTF-8 with no control characters. */
bool text_is_printable(const char *text);

/* A copy for which that holds: other bytes are spelt \xNN. The caller frees it. */
char *text_printable(const char *text);
