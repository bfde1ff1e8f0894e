/* Allocation and scope-bound cleanup.
 *
 * The tool allocates with libiberty's xmalloc family, which ends the process with a message when
 * memory runs out. That is safe because output files are only ever put in place whole. */
#pragma once

#include "base/portable.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
/* Debian keeps these in a folder, and Fedora does not. */
#if __has_include(<libiberty/libiberty.h>)
#include <libiberty/demangle.h>
#include <libiberty/libiberty.h>
#else
#include <demangle.h>
#include <libiberty.h>
#endif

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Calls function(&variable) when the variable leaves its scope. */
#define SCOPED(function) __attribute__((cleanup(function)))

/* For any pointer from malloc: SCOPED(free_pointer) char *text = xstrdup(...); */
static inline void free_pointer(void *variable)
{
    free(*(void **)variable);
}

/* Defines DESTROY_scoped, for use as SCOPED(DESTROY_scoped) TYPE *x = ...; */
#define DEFINE_SCOPED(type, destroy)                                                               \
    static inline void destroy##_scoped(type **variable) /* NOLINT(bugprone-macro-parentheses) */  \
    {                                                                                              \
        destroy(*variable);                                                                        \
    }

/* Hands a scoped pointer over to a new owner. */
#define TAKE(variable)                                                                             \
    ({                                                                                             \
        __typeof__(variable) taken_ = (variable);                                                  \
        (variable) = NULL;                                                                         \
        taken_;                                                                                    \
    })

/* Orders two numbers the way qsort wants. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Without the empty statement, gcc drops whole loops and functions that only prefetch. */
static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* Many small allocations that are freed together. Starts as {0}. */
struct arena {
    struct objalloc *pool;
};

void *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* Null stays null. */
const char *arena_string(struct arena *arena, const char *text);
void arena_deinit(struct arena *arena);

/* Makes malloc reuse what is freed instead of returning it to the kernel, which spares a short
 * command a third of its page faults. Call it before any thread starts. */
void heap_keep_pages(void);
/* After heap_keep_pages, asks for huge pages for all but the first megabytes of the heap. In large
 * tables that are read at random, finding a small page costs more than fetching the item. */
void heap_prefer_huge_pages(void);
