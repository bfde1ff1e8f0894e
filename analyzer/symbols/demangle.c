#include "analyzer/symbols/binary.h"

#include <libiberty/demangle.h>

char *demangle(const char *symbol)
{
    /* The demanglers know clones' suffixes, but not "@plt". */
    const char *suffix = strchrnul(symbol, '@');
    SCOPED(free_pointer) char *mangled = xstrndup(symbol, suffix - symbol);
    SCOPED(free_pointer) char *name = cplus_demangle(mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO);
    return name ? concat(name, suffix, NULL) : xstrdup(symbol);
}
