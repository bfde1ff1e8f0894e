/* SPDX-License-Identifier: MIT */
/* What the C code and each CPU's assembly know of each other. */
#pragma once

/* The layout of arc_index.h's structs. */
#define INDEX_ENTRIES 0
#define INDEX_MASK 8
#define INDEX_SIZE 32
#define ENTRY_FROM 0
#define ENTRY_TO 8
#define ENTRY_COUNTER 16
#define ENTRY_SIZE 32

/* An arc's hash is (from * HASH_FROM + to) * HASH_MIX >> HASH_SHIFT. A plain sum of the two
 * addresses would pile evenly spaced functions onto few entries. */
#define HASH_FROM 0x61c88647
#define HASH_MIX 0x9e3779b97f4a7c15
#define HASH_SHIFT 32

#ifndef __ASSEMBLER__

#include "runtime/sys.h"

#pragma GCC visibility push(hidden)

/* The distance from the thread pointer to hook_indexes. While it is zero the hooks touch no
 * thread-local data: ifunc resolvers call them before there is any. */
extern intptr_t hook_offset;
/* Tells a pause from the time before the runtime has started. */
extern bool hook_has_started;
/* For call_on_stack on x86-64. */
extern bool hook_has_xsave;
/* The calling thread's two indexes, which the hooks try in turn. */
extern __thread const struct arc_index *hook_indexes;

/* Called by the hooks when neither index has the arc. */
void count_new_call(uintptr_t from, uintptr_t to);

/* The value for hook_offset. */
intptr_t hook_find_offset(void);

/* Calls function(argument) on another stack, whose top is aligned to 64 bytes. The runtime's own
 * code leaves the vector registers alone; libc's does not, and they may hold arguments. */
void call_on_stack(void (*function)(void *), void *argument, void *top, bool keeps_vectors);

/* A start function for pthread_create. It calls thread_begin_created, then jumps to the function
 * that this names, so that it is neither a frame on the thread's stack nor a caller. */
void *thread_trampoline(void *slot);

struct thread_start {
    void *(*function)(void *);
    void *argument;
};
struct thread_start thread_begin_created(void *slot);

/* Starts a thread that libc knows nothing of and that shares the caller's thread pointer. Returns
 * as the system call does. The kernel clears `*running` when the thread has ended. */
long clone_bare_thread(long flags, void *stack_top, int *running, void (*function)(void *),
                       void *argument);

/* Where a signal handler returns to. */
void return_from_signal(void);

/* The bounds of all of the runtime's code, from runtime.ld. */
extern const char runtime_code_begin[], runtime_code_end[];

#pragma GCC visibility pop

#endif
