#include "model/stacks.h"

#include "base/sort.h"
#include "base/tree.h"

static uint32_t extend(struct stacks *stacks, uint32_t caller, uint32_t function)
{
    uint32_t id = pair_add(&stacks->index, caller, function);
    if (id == stacks->all.count)
        VEC_PUSH(stacks->all, {caller, function});
    return id;
}

static uint32_t extend_by_location(struct stacks *stacks, uint32_t stack,
                                   const struct location *location)
{
    const struct profile *profile = stacks->profile;
    stack = extend(stacks, stack, location->function);
    for (uint32_t depth = 0; depth < location->line_count; depth++) {
        uint32_t function = line_function(profile, location_lines(profile, location)[depth]);
        if (function != location->function)
            stack = extend(stacks, stack, function);
    }
    return stack;
}

uint32_t stack_of_backtrace(struct stacks *stacks, uint32_t backtrace)
{
    const struct profile *profile = stacks->profile;
    VEC_RESIZE(stacks->by_backtrace, profile->backtraces.count);
    uint32_t *known = stacks->by_backtrace.items;
    for (; backtrace != NO_ID && !known[backtrace];
         backtrace = profile->backtraces.items[backtrace].caller)
        VEC_PUSH(stacks->pending, backtrace);
    uint32_t stack = backtrace == NO_ID ? NO_ID : known[backtrace] - 1;
    while (stacks->pending.count) {
        backtrace = stacks->pending.items[--stacks->pending.count];
        uint32_t location = profile->backtraces.items[backtrace].location;
        stack = extend_by_location(stacks, stack, &profile->locations.items[location]);
        known[backtrace] = stack + 1;
    }
    return stack;
}

uint32_t stack_of_sample(struct stacks *stacks, const struct sample *sample)
{
    const struct profile *profile = stacks->profile;
    uint32_t stack = stack_of_backtrace(stacks, sample->backtrace);
    if (is_waiting(sample->activity) &&
        measure_covers(profile->perspective.measure, sample->activity))
        return extend(stacks, stack, profile->wait_functions[sample->activity]);
    return stack;
}

void stacks_sum(struct stacks *stacks, const struct observations *observations,
                stack_time_vec *times)
{
    times->count = 0;
    VEC_FOREACH (sample, observations->samples)
        if (sample->ns && measure_covers(stacks->profile->perspective.measure, sample->activity))
            VEC_PUSH(*times, {stack_of_sample(stacks, sample), sample->ns});
    VEC_SORT_BY_ID(*times);
    size_t kept = 0;
    VEC_FOREACH (time, *times) {
        if (kept && times->items[kept - 1].stack == time->stack)
            times->items[kept - 1].ns += time->ns;
        else
            times->items[kept++] = *time;
    }
    times->count = kept;
}

void stack_functions(const struct stacks *stacks, uint32_t stack, id_vec *functions)
{
    size_t depth = 0;
    for (uint32_t id = stack; id != NO_ID; id = stacks->all.items[id].caller)
        depth++;
    VEC_RESIZE(*functions, depth);
    for (uint32_t id = stack; id != NO_ID; id = stacks->all.items[id].caller)
        functions->items[--depth] = stacks->all.items[id].function;
}

void stacks_order(const struct stacks *stacks, id_vec *order)
{
    VEC_PREORDER(stacks->all, order);
}

void stacks_deinit(struct stacks *stacks)
{
    vec_deinit(&stacks->all);
    pair_index_deinit(&stacks->index);
    vec_deinit(&stacks->by_backtrace);
    vec_deinit(&stacks->pending);
}
