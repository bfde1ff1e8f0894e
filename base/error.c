#include "base/error.h"

#include <errno.h>
#include <stdarg.h>

/* Formats before it frees, so that the old text can be an argument of the new. */
__attribute__((format(printf, 2, 0))) static void replace_text(char **text, const char *format,
                                                               va_list arguments)
{
    char *old = *text;
    *text = xvasprintf(format, arguments);
    free(old);
}

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    replace_text(&error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_errno(struct error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    replace_text(&error->message, format, arguments);
    va_end(arguments);
    return error_set(error, "%s: %s", error->message, strerror(cause));
}

bool error_set_cure(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    replace_text(&error->cure, format, arguments);
    va_end(arguments);
    return false;
}

void error_deinit(struct error *error)
{
    free(error->message);
    free(error->cure);
    *error = (struct error){0};
}
