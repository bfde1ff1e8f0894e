/* What a thread was computing at one moment, as the kernel copied it. */
#pragma once

#include "analyzer/watch/unwinder_access.h"

enum { SAMPLED_STACK_BYTES = 60 * 1024 }; /* a perf record must be smaller than 64 KB */

struct cpu_sample {
    struct task task;
    int64_t time, weight_ns;
    bool is_in_kernel;
    struct frame frame;
    struct stack_copy stack;
};
