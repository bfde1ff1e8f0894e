#include "cli/display.h"

#include "formats/text.h"

#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum { KEY_FORMAT = 0x5f00, USUAL_WIDTH = 80, NARROWEST_WIDTH = 20, INDENT = 2 };

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    static const char *const names[] = {
        [TABLE_TEXT] = "text", [TABLE_CSV] = "csv", [TABLE_JSON] = "json"};
    struct display *display = state->input;
    if (key != KEY_FORMAT)
        return ARGP_ERR_UNKNOWN;
    for (display->format = 0; display->format < ARRAY_SIZE(names); display->format++)
        if (!strcmp(argument, names[display->format]))
            return 0;
    argp_error(state, "--format takes text, csv or json, not '%s'", argument);
    return EINVAL;
}

const struct argp display_argp = {
    (const struct argp_option[]){{"format", KEY_FORMAT, "FORMAT", 0, "text (default), csv or json"},
                                 {0}},
    parse_option};

struct display standard_display(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
        return (struct display){stdout};
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return (struct display){
        stdout, .width = size.ws_col ? MAX(size.ws_col, NARROWEST_WIDTH) : USUAL_WIDTH,
        .color = !(no_color && *no_color) && !(terminal && !strcmp(terminal, "dumb"))};
}

/* Ends the text after the last word that fits, and returns the rest, or null if there is none. */
static char *break_line(char *text, size_t width)
{
    char *gap = NULL;
    for (char *end = text + strspn(text, " ");; end++) {
        end = strchrnul(end, ' ');
        char kept = *end;
        *end = 0;
        bool fits = text_width(text) <= width;
        *end = kept;
        if (fits || !gap)
            gap = end;
        if (!fits || !kept)
            break;
    }
    char *rest = *gap ? gap + strspn(gap, " ") : NULL;
    *gap = 0;
    text_cut_middle(text, width);
    return rest;
}

void display_line(const struct display *display, enum color color, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(free_pointer) char *raw = xvasprintf(format, arguments);
    va_end(arguments);
    SCOPED(free_pointer) char *text = text_printable(raw);
    for (char *line = text, *rest; line; line = rest) {
        int indent = line == text ? 0 : INDENT;
        rest = display->width ? break_line(line, display->width - indent) : NULL;
        fprintf(display->stream, "%*s", indent, "");
        display_write(display, color, line);
        putc('\n', display->stream);
    }
}
