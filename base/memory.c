#include "base/memory.h"

#include <limits.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* musl's allocator takes no advice. */
#ifndef M_TOP_PAD
#define mallopt(parameter, value) ((void)0)
#endif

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

/* The advice holds only for what is mapped, so the heap is extended first. That takes no memory,
 * but counts against a limit on addresses. If the kernel refuses it, the pages stay small. */
void heap_prefer_huge_pages(void)
{
    enum { EXTENT = 1 << 30, SMALL_PAGES = 2 << 20, USUAL_PAD = 128 << 10 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur != RLIM_INFINITY ||
        getrlimit(RLIMIT_DATA, &limit) || limit.rlim_cur != RLIM_INFINITY)
        return;
    char *start = sbrk(0);
    mallopt(M_TOP_PAD, EXTENT);
    void *volatile extender = malloc(SMALL_PAGES);
    free(extender);
    mallopt(M_TOP_PAD, USUAL_PAD);
    if ((char *)sbrk(0) - start > EXTENT)
        madvise(start + SMALL_PAGES, EXTENT - SMALL_PAGES, MADV_HUGEPAGE);
}
