/* What the parts of analyzer/classic.h share. */
#pragma once

#include "analyzer/classic.h"

struct classic {
    struct binary *binary;
    const struct binary_info *info;
    struct gmon_target target;
    unsigned alignment;               /* of instructions */
    VEC(struct code_range) functions; /* one for each symbol, packed for searching */
};

/* The index of the first range from `from` on that ends after the address, or `count`. */
size_t first_range_past(const struct code_range *ranges, size_t count, size_t from,
                        uint64_t address);
