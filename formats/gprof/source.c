/* The annotated source of one file. */
#include "formats/gprof/write.h"

#include <inttypes.h>

enum { MARGIN = 16 };

#define ARROW " -> "

/* The counts in front of one line, such as "6,5,0". */
struct margin {
    char text[MARGIN + 1]; /* cut where it would not fit */
    bool has_count;
    uint64_t sum, last_shown;
};

struct listing {
    FILE *stream;
    const struct gprof_tables *tables;
    const struct gprof_annotation *annotation;
    uint64_t running_count; /* of the block that the previous line ended in */
    size_t executed_lines;
};

static void append(struct margin *margin, const char *text)
{
    size_t length = strlen(margin->text);
    memcpy(margin->text + length, text, strnlen(text, MARGIN - length));
}

static void show_count(struct margin *margin, uint64_t count)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%s%" PRIu64, *margin->text ? "," : "", count);
    append(margin, digits);
    margin->last_shown = count;
}

static void add_count(struct listing *listing, struct margin *margin, uint64_t count)
{
    if (!listing->annotation->all_lines || !margin->has_count || count != margin->last_shown)
        show_count(margin, count);
    margin->has_count = true;
    margin->sum += count;
    listing->running_count = count;
}

static struct margin gather_counts(struct listing *listing, const struct gprof_line *line)
{
    const struct gprof_tables *tables = listing->tables;
    const struct gprof_entry *entry = &tables->entries.items[line->entry];
    bool starts_block = !line->has_more_entries && entry->blocks.count &&
                        tables->blocks.items[entry->blocks.first].address <= entry->address;
    struct margin margin = {0};
    if (entry->is_function)
        add_count(listing, &margin, line->calls);
    else if (listing->annotation->all_lines && !starts_block)
        add_count(listing, &margin, listing->running_count);
    GPROF_SLICE_FOREACH (block, tables->blocks, entry->blocks)
        add_count(listing, &margin, block->count);
    return margin;
}

/* `line` is null for a line without code. */
static void write_margin(struct listing *listing, const struct gprof_line *line)
{
    struct margin margin = line ? gather_counts(listing, line) : (struct margin){0};
    if (margin.has_count && margin.sum < listing->annotation->min_count) {
        margin = (struct margin){"#####" ARROW};
    } else if (margin.has_count) {
        listing->executed_lines++;
        append(&margin, ARROW);
    }
    fprintf(listing->stream, "%*s", MARGIN, margin.text);
}

static bool ends_without_newline(const struct source *text, const char *line)
{
    return line + strlen(line) == (const char *)text->bytes.items + text->bytes.count;
}

static void write_text(struct listing *listing, const struct gprof_source *source,
                       const struct source *text)
{
    size_t next = 0;
    for (size_t i = 0; i < text->lines.count; i++) {
        bool has_code = next < source->lines.count && source->lines.items[next].line == i + 1;
        write_margin(listing, has_code ? &source->lines.items[next++] : NULL);
        fputs(text->lines.items[i], listing->stream);
        if (!ends_without_newline(text, text->lines.items[i]))
            putc('\n', listing->stream);
    }
}

static int by_calls(const void *left, const void *right)
{
    const struct gprof_line *a = left, *b = right;
    return COMPARE(b->calls, a->calls) ?: COMPARE(a->line, b->line);
}

static void write_top_lines(FILE *stream, const struct gprof_source *source, unsigned length)
{
    size_t count = source->lines.count, size = count * sizeof *source->lines.items;
    SCOPED(free_pointer) struct gprof_line *lines = xmemdup(source->lines.items, size, size);
    qsort(lines, count, sizeof *lines, by_calls);
    fprintf(stream, "\n\nTop %u Lines:\n\n     Line      Count\n\n", length);
    for (size_t i = 0; i < count && i < length && lines[i].calls; i++)
        fprintf(stream, "%9u %10" PRIu64 "\n", lines[i].line, lines[i].calls);
}

static void write_summary(FILE *stream, const struct gprof_source *source, size_t executed)
{
    size_t count = source->lines.count;
    uint64_t calls = 0;
    VEC_FOREACH (line, source->lines)
        calls += line->calls;
    fprintf(stream,
            "\nExecution Summary:\n\n"
            "%9zu   Executable lines in this file\n"
            "%9zu   Lines executed\n"
            "%9.2f   Percent of the file executed\n\n"
            "%9" PRIu64 "   Total number of line executions\n"
            "%9.2f   Average executions per line\n",
            count, executed, 100.0 * executed / count, calls, (double)calls / count);
}

void gprof_write_source(FILE *stream, const struct gprof_tables *tables,
                        const struct gprof_source *source, const struct source *text,
                        const struct gprof_annotation *annotation)
{
    struct listing listing = {stream, tables, annotation};
    write_text(&listing, source, text);
    if (annotation->table_length)
        write_top_lines(stream, source, annotation->table_length);
    write_summary(stream, source, listing.executed_lines);
}
