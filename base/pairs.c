#include "base/pairs.h"

uint32_t pair_add(struct pair_index *index, uint32_t id, uint32_t partner)
{
    if (id != NO_ID) {
        if (id >= index->firsts.count)
            VEC_RESIZE(index->firsts, (size_t)id + 1);
        struct first_partner *first = &index->firsts.items[id];
        if (!first->number)
            *first = (struct first_partner){partner, ++index->count};
        if (first->partner == partner)
            return first->number - 1;
    }
    const uint32_t key[] = {id, partner};
    uint32_t other = intern_add(&index->other_keys, key, sizeof key);
    if (other == index->others.count)
        VEC_PUSH(index->others, index->count++);
    return index->others.items[other];
}

void pair_index_deinit(struct pair_index *index)
{
    vec_deinit(&index->firsts);
    intern_deinit(&index->other_keys);
    vec_deinit(&index->others);
    index->count = 0;
}
