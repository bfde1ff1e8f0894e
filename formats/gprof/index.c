/* The index that follows the call graph: three columns, filled downward. */
#include "formats/gprof/cells.h"
#include "formats/gprof/write.h"
#include "formats/text.h"

enum { COLUMNS = 3, TAG_WIDTH = 6 };

/* Returns the number of bytes written. */
static size_t write_name(FILE *stream, const struct gprof_layout *layout,
                         const struct gprof_entry *entry)
{
    size_t length = fwrite_unlocked(entry->label, 1, strlen(entry->label), stream);
    if (!entry->is_local || !entry->file || layout->by_line)
        return length;
    SCOPED(free_pointer) char *file = text_printable(gprof_file_name(layout, entry->file));
    cell_text(stream, " (", 0);
    cell_text(stream, file, 0);
    putc_unlocked(')', stream);
    return length + strlen(file) + 3;
}

static void write_row(FILE *stream, const struct gprof_tables *tables, size_t row, size_t rows)
{
    int pitch = (tables->layout.index_width - 1) / COLUMNS + 2;
    int64_t ahead = TAG_WIDTH; /* from here to where the next tag should end */
    for (size_t i = row; i < tables->index.count; i += rows) {
        const struct gprof_entry *entry = &tables->entries.items[tables->index.items[i]];
        char buffer[CELL_SIZE];
        const char *tag = cell_tag(buffer, entry);
        int64_t least = strlen(tag) + 1, width = ahead > least ? ahead : least;
        cell_text(stream, tag, width);
        putc_unlocked(' ', stream);
        ahead += pitch - width - 1 - (int64_t)write_name(stream, &tables->layout, entry);
    }
}

static void write_traditional_row(FILE *stream, const struct gprof_tables *tables, size_t row,
                                  size_t rows)
{
    for (size_t i = row; i < tables->index.count; i += rows) {
        const struct gprof_entry *entry = &tables->entries.items[tables->index.items[i]];
        SCOPED(free_pointer) char *name = text_printable(entry->symbol ?: entry->label);
        char buffer[CELL_SIZE];
        fprintf(stream, "%*s %-19.19s", TAG_WIDTH, cell_tag(buffer, entry), name);
    }
}

void gprof_write_index(FILE *stream, const struct gprof_tables *tables)
{
    size_t rows = (tables->index.count + COLUMNS - 1) / COLUMNS;
    fputs("Index by function name\n\n", stream);
    for (size_t row = 0; row < rows; row++) {
        (tables->layout.traditional ? write_traditional_row : write_row)(stream, tables, row, rows);
        putc_unlocked('\n', stream);
    }
}
