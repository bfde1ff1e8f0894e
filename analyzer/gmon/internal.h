/* What the parts of analyzer/gmon/matcher.h share. */
#pragma once

#include "analyzer/gmon/matcher.h"
#include "analyzer/symbols/branches.h"

struct call_slice {
    uint32_t first, count;
    bool is_known;
};

struct gmon_matcher {
    struct binary *binary;
    const struct binary_info *info;
    struct gmon_target target;
    unsigned alignment;               /* of instructions */
    VEC(struct code_range) functions; /* one for each symbol, packed for searching */

    /* For gmon_find_call_site. */
    branch_vec calls;              /* of the functions that have been decoded */
    VEC(struct call_slice) slices; /* of `calls`, by function */
    branch_vec candidates;
    size_t last_found; /* in `functions` */
};

/* The bytes to which mcount rounds a from-pc. */
static inline unsigned gmon_window(const struct gmon_matcher *matcher)
{
    return matcher->info->platform == PLATFORM_ELF ? 2 * matcher->target.pointer_size : 4;
}

/* The index of the first range from `from` on that ends after the address, or `count`. */
size_t first_range_past(const struct code_range *ranges, size_t count, size_t from,
                        uint64_t address);

/* The raw name of what the call goes to, or null if that is unknown. */
const char *gmon_target_name(const struct gmon_matcher *matcher, const struct branch *call);
