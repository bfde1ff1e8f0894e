/* Maps from ranges of addresses to items. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

/* Addresses that belong to one item of some list. */
struct span {
    uint64_t start, end;
    uint32_t item;
};
typedef VEC(struct span) span_vec;

/* Sorts spans and removes their overlaps: the one that starts later wins, then the shorter. Of
 * equal ones the first item wins, or the last. */
void spans_flatten(span_vec *spans, bool last_wins);
const struct span *span_at(const span_vec *spans, uint64_t address);

/* Takes the next span's share off the front of the addresses from `*start` to `end`. */
bool spans_next(const span_vec *spans, uint64_t *start, uint64_t end, struct span *share);
