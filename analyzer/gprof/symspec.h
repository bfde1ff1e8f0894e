/* gprof's way to name functions: FUNCTION, FILE, LINE, FILE:FUNCTION or FILE:LINE. */
#pragma once

#include "formats/gprof/tables.h"

/* A part that is null or 0 matches anything. */
struct symspec {
    char *text; /* as it was typed */
    char *file, *function;
    uint32_t line;
};

/* Any text is a symspec. */
struct symspec symspec_parse(const char *text, size_t length);
void symspec_deinit(struct symspec *spec);

bool symspec_matches(const struct symspec *spec, const struct gprof_entry *entry);
/* Whether the whole text is the entry's C++ name, with or without its parameters. */
bool symspec_matches_demangled(const struct symspec *spec, const struct gprof_entry *entry);
