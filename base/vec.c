#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t doubled = *capacity ? *capacity * 2 : 8, bytes;
    *capacity = needed > doubled ? needed : doubled;
    if (__builtin_mul_overflow(*capacity, item_size, &bytes))
        xmalloc_failed(SIZE_MAX);
    return xrealloc(items, bytes);
}

int compare_ids(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void paths_deinit(path_vec *paths)
{
    VEC_FOREACH (path, *paths)
        free(*path);
    vec_deinit(paths);
}

void vec_deinit(void *vec)
{
    VEC(void) any;
    memcpy(&any, vec, sizeof any);
    free(any.items);
    memset(vec, 0, sizeof any);
}
