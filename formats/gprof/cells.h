/* The pieces of a table row. Numbers come out as from printf, in a fraction of its time, which
 * would otherwise be most of a large report's. No other thread may use the stream meanwhile. */
#pragma once

#include "formats/gprof/tables.h"

enum { CELL_SIZE = 24 };

void cell_spaces(FILE *stream, int count);
/* A negative width aligns to the left. */
void cell_text(FILE *stream, const char *text, int width);
void cell_count(FILE *stream, uint64_t count, int width);
/* With one or two decimals. */
void cell_fixed(FILE *stream, double number, int width, int decimals);

/* "[7]", or "(7)" for an entry that the call graph leaves out. Points into the buffer. */
const char *cell_tag(char buffer[CELL_SIZE], const struct gprof_entry *entry);
/* Ends a row with the entry's label, cycle and tag. */
void cell_reference(FILE *stream, const struct gprof_entry *entry);
/* Starts the line that says what one sample stands for. */
void cell_granularity(FILE *stream, const struct gprof_tables *tables);
