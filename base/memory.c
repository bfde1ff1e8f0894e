#include "base/memory.h"

#include <limits.h>
#include <malloc.h>

/* From libiberty's objalloc.h, which Fedora does not install. */
struct objalloc *objalloc_create(void);
void *_objalloc_alloc(struct objalloc *pool, unsigned long size);
void objalloc_free(struct objalloc *pool);

/* These two take the place of libiberty's, which size the result with a format parser of their own
 * that loses track of the arguments at %zu and %ju. */
char *xvasprintf(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        xmalloc_failed(strlen(format));
    return text;
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    if (!arena->pool)
        arena->pool = objalloc_create();
    void *copy = arena->pool ? _objalloc_alloc(arena->pool, size) : NULL;
    if (!copy)
        xmalloc_failed(size);
    return size ? memcpy(copy, bytes, size) : copy;
}

const char *arena_string(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text) + 1) : NULL;
}

void arena_deinit(struct arena *arena)
{
    if (arena->pool)
        objalloc_free(arena->pool);
    arena->pool = NULL;
}

void heap_keep_pages(void)
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}
