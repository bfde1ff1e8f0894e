/* Numbers distinct pairs of ids 0, 1, 2, ... in order of first appearance.
 *
 * Most nodes in a tree of stacks have one child, and most call sites one callee. So each id's first
 * partner is found without hashing, in a vector that is as long as the largest id. */
#pragma once

#include "base/intern.h"

/* Starts as {0}. */
struct pair_index {
    VEC(struct first_partner {
        uint32_t partner;
        uint32_t number; /* plus one */
    }) firsts;
    struct intern other_keys;
    id_vec others;
    uint32_t count;
};

/* `id` may be NO_ID, and `partner` any number. The pair was new if the result equals the count
 * before the call. */
uint32_t pair_add(struct pair_index *index, uint32_t id, uint32_t partner);
void pair_index_deinit(struct pair_index *index);
