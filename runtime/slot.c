/* SPDX-License-Identifier: MIT */
#include "runtime/slot.h"

#include "runtime/bytes.h"
#include "runtime/image.h"

#include <errno.h>
#include <linux/futex.h>

/* Each look at a retired slot costs a system call. */
enum { MAX_LOOKS = 8 };
enum { UNLOCKED, LOCKED, CONTENDED };

static int lock_state;
static struct slot *first, *sweep_cursor;
static struct slot *oldest_retired, *newest_retired;
static size_t retired_count;
static struct slot *by_tid[8192];

/* Its holder has signals blocked and waits for nothing of the host's. */
static int lock(void)
{
    int unlocked = UNLOCKED;
    if (!COMPARE_EXCHANGE(lock_state, unlocked, LOCKED))
        while (EXCHANGE(lock_state, CONTENDED) != UNLOCKED)
            SYS(futex, &lock_state, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
    return 0;
}

static void unlock(UNUSED const int *nothing)
{
    if (EXCHANGE(lock_state, UNLOCKED) == CONTENDED)
        SYS(futex, &lock_state, FUTEX_WAKE_PRIVATE, 1);
}

#define HOLD_LOCK __attribute__((cleanup(unlock), unused)) int held_ = lock()

static void push_retired(struct slot *slot)
{
    slot->state = SLOT_RETIRED;
    *(retired_count++ ? &newest_retired->next_retired : &oldest_retired) = slot;
    newest_retired = slot;
}

static struct slot *pop_retired(void)
{
    struct slot *slot = oldest_retired;
    oldest_retired = slot->next_retired;
    retired_count--;
    return slot;
}

static bool thread_is_gone(const struct slot *slot)
{
    return !slot->tid || SYS(tgkill, image.record.pid, slot->tid, 0) == -ESRCH;
}

static struct slot *take_retired(void)
{
    for (size_t looks = 0; looks < retired_count && looks < MAX_LOOKS; looks++) {
        struct slot *slot = pop_retired();
        if (thread_is_gone(slot))
            return slot;
        push_retired(slot);
    }
    return NULL;
}

/* A thread ends unseen if it makes the system call itself, or is first seen after its destructors
 * have run. Two looks for each new slot keep such slots a fraction of the whole. */
static struct slot *take_abandoned(void)
{
    for (int looks = 0; first && looks < 2; looks++) {
        struct slot *slot = sweep_cursor ?: first;
        sweep_cursor = slot->next;
        if (slot->state == SLOT_RUNNING && thread_is_gone(slot)) {
            sampler_end_thread(&slot->sampler);
            return slot;
        }
    }
    return NULL;
}

static struct slot *create(void)
{
    struct slot *slot = pages_alloc(sizeof *slot);
    if (!slot)
        return NULL;
    slot->next = first;
    (void)EXCHANGE(first, slot);
    return slot;
}

struct slot *slot_claim(void)
{
    HOLD_LOCK;
    struct slot *slot = take_retired() ?: take_abandoned() ?: create();
    if (slot) {
        slot->state = SLOT_CLAIMED;
        slot->tid = 0;
        slot->start = (struct thread_start){0};
        slot->starts_in_main = slot->is_busy = false;
        slot->destructor_rounds = 0;
    }
    return slot;
}

void slot_mark_running(struct slot *slot)
{
    HOLD_LOCK;
    slot->state = SLOT_RUNNING;
    by_tid[slot->tid % COUNT_OF(by_tid)] = slot;
}

void slot_retire(struct slot *slot)
{
    HOLD_LOCK;
    if (slot->state != SLOT_RETIRED)
        push_retired(slot);
}

struct slot *slot_first(void)
{
    return LOAD(first);
}

void slots_visit_running(void (*visit)(struct slot *))
{
    HOLD_LOCK;
    for (struct slot *slot = first; slot; slot = slot->next)
        if (slot->state == SLOT_RUNNING)
            visit(slot);
}

void slot_visit_thread(pid_t tid, void (*visit)(struct slot *, const void *), const void *argument)
{
    HOLD_LOCK;
    struct slot *slot = by_tid[tid % COUNT_OF(by_tid)];
    if (slot && slot->state == SLOT_RUNNING && slot->tid == tid)
        visit(slot, argument);
}

void slots_begin_child(struct slot *survivor)
{
    if (image.has_more_threads)
        memset(by_tid, 0, sizeof by_tid);
    lock_state = UNLOCKED;
    retired_count = 0;
    sweep_cursor = NULL;
    first = survivor;
    if (survivor) {
        survivor->next = NULL;
        survivor->state = SLOT_CLAIMED;
        survivor->destructor_rounds = 0;
    }
}
