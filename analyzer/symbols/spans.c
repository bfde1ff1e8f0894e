#include "analyzer/symbols/spans.h"

#include "analyzer/symbols/by_address.h"

/* Losers first. */
static int compare_spans(const void *left, const void *right, void *last_wins)
{
    const struct span *a = left, *b = right;
    int by_item = *(bool *)last_wins ? COMPARE(a->item, b->item) : COMPARE(b->item, a->item);
    return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end) ?: by_item;
}

/* Gives the addresses from `*done` up to `limit` to the spans that are open, topmost first. */
static void close_spans(span_vec *open, uint64_t *done, uint64_t limit, span_vec *flat)
{
    while (open->count && *done < limit) {
        const struct span *top = &open->items[open->count - 1];
        uint64_t end = top->end < limit ? top->end : limit;
        if (end > *done) {
            VEC_PUSH(*flat, {*done, end, top->item});
            *done = end;
        }
        open->count -= top->end <= limit;
    }
    *done = limit;
}

void spans_flatten(span_vec *spans, bool last_wins)
{
    if (spans->count < 2)
        return;
    qsort_r(spans->items, spans->count, sizeof *spans->items, compare_spans, &last_wins);
    SCOPED(vec_deinit) span_vec open = {0};
    span_vec flat = {0};
    uint64_t done = 0;
    VEC_FOREACH (span, *spans) {
        close_spans(&open, &done, span->start, &flat);
        VEC_PUSH(open, *span);
    }
    close_spans(&open, &done, UINT64_MAX, &flat);
    vec_deinit(spans);
    *spans = flat;
}

const struct span *span_at(const span_vec *spans, uint64_t address)
{
    const struct span *span = LAST_UP_TO(*spans, address);
    return span && address < span->end ? span : NULL;
}

bool spans_next(const span_vec *spans, uint64_t *start, uint64_t end, struct span *share)
{
    size_t index = COUNT_UP_TO(*spans, *start);
    index -= index && *start < spans->items[index - 1].end;
    if (*start >= end || index == spans->count || spans->items[index].start >= end)
        return false;
    const struct span *span = &spans->items[index];
    *share = (struct span){span->start > *start ? span->start : *start,
                           span->end < end ? span->end : end, span->item};
    *start = share->end;
    return true;
}
