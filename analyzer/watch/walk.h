/* Walks the stacks of one process image from outside, with the runtime's unwinder. */
#pragma once

#include "analyzer/watch/memo.h"
#include "analyzer/watch/unwinder_access.h"
#include "runtime/unwind/unwind.h"

/* Starts as {0}, and is ready when its space is. */
struct walker {
    struct space space;
    struct code_span hidden; /* the runtime's code, whose frames are left out */
    struct memo frame_sizes;
};

struct walk {
    const uint64_t *frames; /* as from unwind(); valid until the next walk of any walker */
    uint32_t depth;         /* 0 if it is not known what code the thread is in */
    bool is_whole;
};

/* A register that is not known is zero. A stack is cut rather than guessed. */
struct walk walker_walk(struct walker *walker, const struct frame *innermost,
                        struct stack_copy *stack);

struct walk walker_walk_blocked(struct walker *walker, const struct kernel_entry *entry,
                                struct stack_copy *stack);

void walker_deinit(struct walker *walker);

static inline bool walker_hides(const struct walker *walker, uint64_t address)
{
    return address >= walker->hidden.start && address < walker->hidden.end;
}

/* An address inside the instruction that a frame is at. */
static inline uint64_t frame_instruction(uint64_t frame)
{
    return frame & UNWIND_INTERRUPTED ? frame & ~UNWIND_INTERRUPTED : frame - 1;
}
