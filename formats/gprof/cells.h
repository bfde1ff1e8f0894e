/* Builds a table's rows cell by cell. Numbers come out as from printf, in a fraction of its time,
 * which would otherwise be most of a large report's. */
#pragma once

#include "formats/gprof/tables.h"

enum { CELL_SIZE = 24, ROW_BUFFER_SIZE = 1024 };

/* Starts as {stream}. Between two rows it holds nothing, and the stream may be written directly. */
struct row_writer {
    FILE *stream;
    size_t length;
    char text[ROW_BUFFER_SIZE];
};

void cell_spaces(struct row_writer *row, int count);
/* A negative width aligns to the left. */
void cell_text(struct row_writer *row, const char *text, int width);
/* A number's width is at most CELL_SIZE. */
void cell_count(struct row_writer *row, uint64_t count, int width);
/* With one or two decimals. */
void cell_fixed(struct row_writer *row, double number, int width, int decimals);
void cell_char(struct row_writer *row, char character);
/* The entry's label, cycle and tag. */
void cell_reference(struct row_writer *row, const struct gprof_entry *entry);
void row_end(struct row_writer *row);

/* "[7]", or "(7)" for an entry that the call graph leaves out. Points into the buffer. */
const char *format_tag(char buffer[CELL_SIZE], const struct gprof_entry *entry);
/* Starts the line that says what one sample stands for. */
void write_granularity(FILE *stream, const struct gprof_tables *tables);
