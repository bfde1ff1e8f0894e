#include "formats/gprof/cells.h"

#include <inttypes.h>
#include <math.h>

void cell_spaces(FILE *stream, int count)
{
    while (count-- > 0)
        putc_unlocked(' ', stream);
}

void cell_text(FILE *stream, const char *text, int width)
{
    int length = strlen(text);
    cell_spaces(stream, width - length);
    while (*text)
        putc_unlocked(*text++, stream);
    cell_spaces(stream, -width - length);
}

/* Writes backward from `end`, and returns the first digit. */
static char *digits_before(char *end, uint64_t number)
{
    do
        *--end = '0' + number % 10;
    while (number /= 10);
    return end;
}

void cell_count(FILE *stream, uint64_t count, int width)
{
    char buffer[CELL_SIZE] = {0};
    cell_text(stream, digits_before(buffer + CELL_SIZE - 1, count), width);
}

void cell_fixed(FILE *stream, double number, int width, int decimals)
{
    double scaled = number * (decimals == 1 ? 10 : 100);
    bool is_small = !signbit(scaled) && scaled < 1e12;
    uint64_t rounded = is_small ? (uint64_t)(scaled + 0.5) : 0;
    /* Scaling errs by under 1e-4 here; next to a tie, only printf knows which way to round. */
    if (!is_small || fabs(scaled - rounded) > 0.499) {
        fprintf(stream, "%*.*f", width, decimals, number);
        return;
    }
    char buffer[CELL_SIZE] = {0}, *start = buffer + CELL_SIZE - 1;
    for (; decimals--; rounded /= 10)
        *--start = '0' + rounded % 10;
    *--start = '.';
    cell_text(stream, digits_before(start, rounded), width);
}

const char *cell_tag(char buffer[CELL_SIZE], const struct gprof_entry *entry)
{
    buffer[CELL_SIZE - 1] = 0;
    buffer[CELL_SIZE - 2] = entry->in_graph ? ']' : ')';
    char *start = digits_before(buffer + CELL_SIZE - 2, entry->number);
    *--start = entry->in_graph ? '[' : '(';
    return start;
}

void cell_reference(FILE *stream, const struct gprof_entry *entry)
{
    char tag[CELL_SIZE];
    fputs_unlocked(entry->label, stream);
    if (entry->cycle) {
        cell_text(stream, " <cycle ", 0);
        cell_count(stream, entry->cycle, 0);
        putc_unlocked('>', stream);
    }
    putc_unlocked(' ', stream);
    cell_text(stream, cell_tag(tag, entry), 0);
    putc_unlocked('\n', stream);
}

void cell_granularity(FILE *stream, const struct gprof_tables *tables)
{
    fprintf(stream, "\ngranularity: each sample hit covers %" PRIu64 " byte(s)", tables->bin_bytes);
}
