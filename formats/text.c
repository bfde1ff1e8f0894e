#include "formats/text.h"

#include "base/memory.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>
#include <wctype.h>

static locale_t utf8;

static void load_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* The length of the first character, or 0 if it is not printable. */
static size_t printable_length(const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if ((unsigned char)*text < 0x80)
        return *text >= ' ' && *text != 0x7f;
    pthread_once(&once, load_utf8);
    locale_t before = uselocale(utf8);
    wchar_t character;
    ssize_t length = mbrtowc(&character, text, strnlen(text, 4), &(mbstate_t){0});
    bool printable = length > 0 && iswprint(character);
    uselocale(before);
    return printable ? length : 0;
}

bool text_is_printable(const char *text)
{
    for (size_t length; (length = printable_length(text));)
        text += length;
    return !*text;
}

char *text_printable(const char *text)
{
    if (text_is_printable(text))
        return xstrdup(text);
    char *copy = xmalloc(4 * strlen(text) + 1), *end = copy;
    while (*text) {
        size_t length = printable_length(text);
        if (length)
            end = mempcpy(end, text, length);
        else
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    *end = 0;
    return copy;
}
