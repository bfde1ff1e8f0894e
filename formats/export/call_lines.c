#include "formats/export/call_lines.h"

uint32_t costs_find_arc(const struct profile *profile, const struct costs *costs, uint32_t caller,
                        uint32_t callee)
{
    size_t low = 0, high = costs->arcs.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct arc *arc = &profile->arcs.items[costs->arcs.items[middle].arc];
        if (arc->caller == caller && arc->callee == callee)
            return middle;
        if (arc->caller != caller ? arc->caller < caller : arc->callee < callee)
            low = middle + 1;
        else
            high = middle;
    }
    return NO_ID;
}

static int compare_lines(const void *first, const void *second)
{
    const struct call_line *a = first, *b = second;
    return a->arc != b->arc ? COMPARE(a->arc, b->arc) : COMPARE(a->site, b->site);
}

static void find_known_lines(const struct profile *profile, const struct costs *costs,
                             call_line_vec *known)
{
    VEC_FOREACH (cost, costs->sites) {
        const struct site *site = &profile->sites.items[cost->site];
        if (site->callee == NO_ID || !cost->calls)
            continue;
        uint32_t arc = costs_find_arc(profile, costs, site->function, site->callee);
        if (arc != NO_ID)
            VEC_PUSH(*known, (struct call_line){arc, cost->site, cost->calls});
    }
    VEC_SORT(*known, compare_lines);
}

void call_lines_find(const struct profile *profile, const struct costs *costs, call_line_vec *lines)
{
    SCOPED(vec_deinit) call_line_vec known = {0};
    find_known_lines(profile, costs, &known);
    lines->count = 0;
    size_t next = 0;
    for (uint32_t arc = 0; arc < costs->arcs.count; arc++) {
        uint64_t left = costs->arcs.items[arc].calls;
        for (; next < known.count && known.items[next].arc == arc; next++) {
            if (known.items[next].calls > left)
                continue;
            VEC_PUSH(*lines, known.items[next]);
            left -= known.items[next].calls;
        }
        if (left || !costs->arcs.items[arc].calls)
            VEC_PUSH(*lines, (struct call_line){arc, NO_ID, left});
    }
}
