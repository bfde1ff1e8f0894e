/* Standard output as commands that print tables see it. */
#pragma once

#include "cli/command.h"
#include "formats/table.h"

/* An argp child with --format, whose input is a `struct display`. */
extern const struct argp display_argp;

/* Text: on a terminal with its width and, unless NO_COLOR is set, colour; elsewhere plain. */
struct display standard_display(void);

/* Prints a paragraph of the user's text, broken at spaces to fit. Lines after the first are
 * indented. */
PRINTF_LIKE(3)
void display_line(const struct display *display, enum color color, const char *format, ...);
