/* Tables for people: text to the left, numbers to the right, real numbers at their points. */
#include "formats/table_cells.h"
#include "formats/text.h"

#include <sys/param.h>

enum {
    GAP = 2,
    NARROWEST_CUT = 8,
    WIDEST_PADDING = 200, /* one huge cell must not make every row huge */
    WIDEST_RULE = 100,
};

void display_write(const struct display *display, enum color color, const char *text)
{
    static const char *const codes[] = {
        [COLOR_BOLD] = "\033[1m",    [COLOR_DIM] = "\033[2m",    [COLOR_RED] = "\033[31m",
        [COLOR_YELLOW] = "\033[33m", [COLOR_GREEN] = "\033[32m", [COLOR_CYAN] = "\033[36m"};
    bool colored = color && display->color;
    if (colored)
        fputs_unlocked(codes[color], display->stream);
    fputs_unlocked(text, display->stream);
    if (colored)
        fputs_unlocked("\033[m", display->stream);
}

static void widen(struct table_column *column, const struct table_cell *cell)
{
    if (cell->kind == CELL_REAL) {
        column->whole = MAX(column->whole, cell->width - cell->fraction);
        column->fraction = MAX(column->fraction, cell->fraction);
    }
    column->width = MAX(MAX(column->width, cell->width), column->whole + column->fraction);
    column->has_text |= cell->kind == CELL_TEXT;
}

static void add_cell(struct table *table, enum cell_kind kind, const char *text)
{
    bool is_users = kind == CELL_TEXT || kind == CELL_NOTE;
    SCOPED(free_pointer)
    char *escaped = is_users && !text_is_printable(text) ? text_printable(text) : NULL;
    text = escaped ? escaped : text;
    size_t length = strlen(text);
    struct table_cell cell = {.text = arena_copy(&table->strings, text, length + 1),
                              .width = is_users ? text_width(text) : length,
                              .kind = kind,
                              .color = table->next_color,
                              .fraction = kind == CELL_REAL ? strlen(strchrnul(text, '.')) : 0};
    if (kind != CELL_NOTE && kind != CELL_RULE)
        widen(&table->columns.items[table->next_column], &cell);
    VEC_PUSH(table->cells, cell);
}

size_t table_width(const struct table *table, size_t count)
{
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        if (table->columns.items[i].width)
            width += table->columns.items[i].width + GAP;
    return width;
}

/* Takes from the widest text column until the table fits. */
static void fit_columns(struct table *table, size_t width)
{
    VEC_FOREACH (column, table->columns)
        if (column->has_text)
            column->width = MIN(column->width, width);
    while (table_width(table, table->columns.count) > width + GAP) {
        struct table_column *widest = NULL;
        VEC_FOREACH (column, table->columns)
            if (column->has_text && column->width > (widest ? widest->width : NARROWEST_CUT))
                widest = column;
        if (!widest)
            return;
        widest->width--;
    }
}

static void write_repeated(FILE *stream, char character, size_t count)
{
    while (count--)
        putc_unlocked(character, stream);
}

/* Spaces are owed rather than written, so that no line ends in them. */
static void write_cell(const struct table *table, const struct table_column *column,
                       struct table_cell cell, size_t *owed)
{
    if (table->display->width && cell.width > column->width) {
        (column->cuts_end ? text_cut_end : text_cut_middle)(cell.text, column->width);
        cell.width = text_width(cell.text);
    }
    size_t width = table->display->width ? column->width : MIN(column->width, WIDEST_PADDING);
    size_t spare = width - MIN(width, cell.width);
    size_t after = column->has_text         ? spare
                   : cell.kind == CELL_REAL ? column->fraction - cell.fraction
                                            : 0;
    *owed += spare - after;
    if (*cell.text) {
        write_repeated(table->display->stream, ' ', *owed);
        display_write(table->display, cell.color, cell.text);
        *owed = 0;
    }
    *owed += after + (width ? GAP : 0);
}

static void write_header(struct table *table)
{
    size_t owed = 0;
    VEC_FOREACH (column, table->columns) {
        SCOPED(free_pointer) char *name = xstrdup(column->name);
        write_cell(table, column,
                   (struct table_cell){name, text_width(name), CELL_TEXT, COLOR_BOLD}, &owed);
    }
}

static void write_rule(const struct table *table)
{
    char dashes[WIDEST_RULE + 1] = {0};
    memset(dashes, '-', MIN(table_width(table, table->columns.count) - GAP, WIDEST_RULE));
    display_write(table->display, COLOR_DIM, dashes);
}

/* Returns how many cells the line took. */
static size_t write_line(const struct table *table, const struct table_cell *cells)
{
    if (cells->kind == CELL_RULE) {
        write_rule(table);
        return 1;
    }
    if (cells->kind == CELL_NOTE) {
        if (table->display->width)
            text_cut_middle(cells->text, table->display->width);
        display_write(table->display, cells->color, cells->text);
        return 1;
    }
    size_t owed = 0;
    VEC_FOREACH (column, table->columns)
        write_cell(table, column, *cells++, &owed);
    return table->columns.count;
}

static void finish(struct table *table)
{
    if (table->display->width)
        fit_columns(table, table->display->width);
    write_header(table);
    putc_unlocked('\n', table->display->stream);
    for (size_t done = 0; done < table->cells.count;) {
        done += write_line(table, table->cells.items + done);
        putc_unlocked('\n', table->display->stream);
    }
}

const struct table_writer text_table_writer = {add_cell, finish};
