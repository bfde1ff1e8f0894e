#include "formats/gprof/cells.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

static void flush(struct row_writer *row)
{
    fwrite_unlocked(row->text, 1, row->length, row->stream);
    row->length = 0;
}

/* At most ROW_BUFFER_SIZE bytes. */
static char *extend(struct row_writer *row, size_t size)
{
    if (row->length + size > ROW_BUFFER_SIZE)
        flush(row);
    row->length += size;
    return row->text + row->length - size;
}

void cell_char(struct row_writer *row, char character)
{
    *extend(row, 1) = character;
}

void cell_spaces(struct row_writer *row, int count)
{
    enum { STEP = 16 }; /* a constant size needs no call to memset */
    for (; count > 0; count -= STEP) {
        memset(extend(row, STEP), ' ', STEP);
        row->length -= count < STEP ? STEP - count : 0;
    }
}

void cell_text(struct row_writer *row, const char *text, int width)
{
    int length = strlen(text);
    cell_spaces(row, width - length);
    if (length <= ROW_BUFFER_SIZE) {
        memcpy(extend(row, length), text, length);
    } else {
        flush(row);
        fputs_unlocked(text, row->stream);
    }
    cell_spaces(row, -width - length);
}

static int count_digits(uint64_t number)
{
    int digits = 1;
    while (number /= 10)
        digits++;
    return digits;
}

/* Writes backward from `end`, and returns the first digit. */
static char *digits_before(char *end, uint64_t number)
{
    do
        *--end = '0' + number % 10;
    while (number /= 10);
    return end;
}

/* Adds a blank cell for a number of that length, and returns where the number ends. */
static inline char *number_cell(struct row_writer *row, int length, int width)
{
    char *start = memset(extend(row, CELL_SIZE), ' ', CELL_SIZE);
    row->length -= CELL_SIZE - MAX(length, abs(width));
    return start + MAX(length, width);
}

void cell_count(struct row_writer *row, uint64_t count, int width)
{
    digits_before(number_cell(row, count_digits(count), width), count);
}

/* The exact product, rounded half to even. Computing it can turn a near tie into a tie, but cannot
 * carry it to the other side. */
static int64_t round_product(double number, double scale)
{
    double product = number * scale;
    int64_t whole = (int64_t)product;
    if (product - whole != 0.5)
        return whole + (product - whole > 0.5);
    double lost = fma(number, scale, -product);
    return whole + (lost == 0 ? whole % 2 : lost > 0);
}

void cell_fixed(struct row_writer *row, double number, int width, int decimals)
{
    if (signbit(number) || !(number < 1e12)) {
        flush(row);
        fprintf(row->stream, "%*.*f", width, decimals, number);
        return;
    }
    uint64_t rounded = round_product(number, decimals == 1 ? 10 : 100);
    uint64_t whole = decimals == 1 ? rounded / 10 : rounded / 100;
    char *end = number_cell(row, count_digits(whole) + 1 + decimals, width);
    for (; decimals--; rounded /= 10)
        *--end = '0' + rounded % 10;
    *--end = '.';
    digits_before(end, whole);
}

static char *tag_before(char *end, const struct gprof_entry *entry)
{
    *--end = entry->in_graph ? ']' : ')';
    char *start = digits_before(end, entry->number);
    *--start = entry->in_graph ? '[' : '(';
    return start;
}

const char *format_tag(char buffer[CELL_SIZE], const struct gprof_entry *entry)
{
    buffer[CELL_SIZE - 1] = 0;
    return tag_before(buffer + CELL_SIZE - 1, entry);
}

void cell_reference(struct row_writer *row, const struct gprof_entry *entry)
{
    cell_text(row, entry->label, 0);
    if (entry->cycle) {
        cell_text(row, " <cycle ", 0);
        cell_count(row, entry->cycle, 0);
        cell_char(row, '>');
    }
    cell_char(row, ' ');
    int length = count_digits(entry->number) + 2;
    tag_before(extend(row, length) + length, entry);
}

void row_end(struct row_writer *row)
{
    cell_char(row, '\n');
    flush(row);
}

void write_granularity(FILE *stream, const struct gprof_tables *tables)
{
    fprintf(stream, "\ngranularity: each sample hit covers %" PRIu64 " byte(s)", tables->bin_bytes);
}
