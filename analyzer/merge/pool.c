#include "analyzer/merge/pool.h"

#include <sys/param.h>

/* A stack is bundled when it holds less than one part in MAX(LEAST_PARTS, ROW_BUDGET / members). */
enum { LEAST_PARTS = 8, ROW_BUDGET = 20000 };

int64_t pool_join(struct pool *pool, int64_t ns, uint64_t samples)
{
    pool->members++;
    pool->samples += samples;
    pool->ns += ns;
    return pool->ns - ns;
}

void pool_close(struct pool *pool)
{
    tally_take(&pool->joined, &pool->sampled);
    uint64_t part = pool->samples / MAX(LEAST_PARTS, ROW_BUDGET / pool->members);
    uint64_t sum = 0, bundled = 0;
    VEC_FOREACH (cost, pool->sampled.stacks) {
        if (bundled && (bundled >= part || cost->samples >= part)) {
            VEC_PUSH(pool->bundle_ends, pool->before.count);
            bundled = 0;
        }
        VEC_PUSH(pool->before, sum);
        sum += cost->samples;
        bundled += cost->samples;
    }
    VEC_PUSH(pool->bundle_ends, pool->before.count);
    VEC_PUSH(pool->before, sum);
}

/* Lay the bundle's stacks along a line, and the members along the same line: a member's time goes
 * to the stacks beside it. Positions are samples times the pool's time, to stay whole numbers. */
static void share_bundle(const struct pool *pool, uint32_t first, uint32_t end, int64_t place,
                         int64_t ns, struct tally *tally)
{
    const uint64_t *before = pool->before.items;
    __uint128_t scale = pool->ns, samples = before[end] - before[first];
    __uint128_t start = before[first] * scale + samples * place, length = samples * ns;
    int64_t share =
        proportion(ns, before[end], pool->samples) - proportion(ns, before[first], pool->samples);
    uint32_t row = first;
    for (uint32_t limit = end; limit - row > 1;) {
        uint32_t middle = row + (limit - row) / 2;
        *(before[middle] * scale <= start ? &row : &limit) = middle;
    }
    for (int64_t given = 0; given < share && row < end; row++) {
        int64_t due = proportion(share, MIN(before[row + 1] * scale - start, length), length);
        const struct stack_cost *cost = &pool->sampled.stacks.items[row];
        if (due > given)
            tally_stack(tally, (struct stack_cost){cost->stack, cost->site, 0, due - given});
        given = due;
    }
}

void pool_share(const struct pool *pool, int64_t place, int64_t ns, struct tally *tally)
{
    uint32_t first = 0;
    VEC_FOREACH (end, pool->bundle_ends) {
        share_bundle(pool, first, *end, place, ns, tally);
        first = *end;
    }
}

void pool_deinit(struct pool *pool)
{
    tally_deinit(&pool->joined);
    costs_deinit(&pool->sampled);
    vec_deinit(&pool->before);
    vec_deinit(&pool->bundle_ends);
}
