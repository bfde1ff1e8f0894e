/* Searches in vectors whose items start with a uint64_t address, and rise by it. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

/* How many of the items are at or below the address. */
static inline size_t count_up_to(const void *items, size_t count, size_t size, uint64_t address)
{
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        bool below = *(const uint64_t *)((const char *)items + (low + half) * size) <= address;
        low += below ? half + 1 : 0;
        count = below ? count - half - 1 : half;
    }
    return low;
}

#define COUNT_UP_TO(vec, address)                                                                  \
    count_up_to((vec).items, (vec).count, sizeof *(vec).items, address)

/* The last such item, or null. */
#define LAST_UP_TO(vec, address)                                                                   \
    ({                                                                                             \
        size_t count_ = COUNT_UP_TO(vec, address);                                                 \
        count_ ? &(vec).items[count_ - 1] : NULL;                                                  \
    })

/* Orders the items for qsort. */
static inline int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}
