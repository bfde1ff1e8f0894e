/* The unwinder's way into another process: runtime/unwind/memory.h and tables.h, implemented for a
 * space. Like the rest of the watcher, it serves one thread. */
#pragma once

#include "analyzer/watch/space.h"
#include "runtime/unwind/tables.h"

/* The inner end of a thread's stack, as it was at one moment. */
struct stack_copy {
    uint64_t address;
    const unsigned char *bytes;
    size_t size;
    bool can_go_on;           /* the thread is blocked, so the rest can be read where it is */
    uint64_t thread_start_sp; /* as the runtime tells it, or 0 */
    /* Set by reading. */
    bool went_on;
    uint64_t highest;
    uint64_t missed; /* the last word that was wanted beyond a copy that cannot go on, or 0 */
};

/* What the unwinder reads from now on. Both must stay valid while it does. */
void unwinder_access_select(struct space *selected, struct stack_copy *stack);

/* The entry of the unwind tables that covers an address. */
bool find_function(uint64_t address, struct fde *fde);
