/* Stacks are backtraces with the addresses left out: the functions that the profile's perspective
 * sees, outermost first. Backtraces that differ only in their lines have one stack. */
#pragma once

#include "base/pairs.h"
#include "model/observations.h"

/* Numbers the distinct stacks of samples. Starts as {0} but for the profile. */
struct stacks {
    const struct profile *profile;
    VEC(struct stack {
        uint32_t caller; /* the stack without its last function: a lower id, or NO_ID */
        uint32_t function;
    }) all;
    struct pair_index index;
    id_vec by_backtrace; /* plus one; 0 until it is asked for */
    id_vec pending;
};

uint32_t stack_of_backtrace(struct stacks *stacks, uint32_t backtrace);
/* The same, and under a measure that has waiting, a waiting sample's ends in its reason. */
uint32_t stack_of_sample(struct stacks *stacks, const struct sample *sample);

struct stack_time {
    uint32_t stack;
    int64_t ns;
};

typedef VEC(struct stack_time) stack_time_vec;

/* Replaces `times` with those of the perspective's measure, by rising stack. None is 0. */
void stacks_sum(struct stacks *stacks, const struct observations *observations,
                stack_time_vec *times);

/* Replaces the content of `functions`. */
void stack_functions(const struct stacks *stacks, uint32_t stack, id_vec *functions);
/* Replaces the content of `order` with all stacks, sorted by their functions. */
void stacks_order(const struct stacks *stacks, id_vec *order);
void stacks_deinit(struct stacks *stacks);
