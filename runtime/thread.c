/* SPDX-License-Identifier: MIT */
#include "runtime/thread.h"

#include "runtime/image.h"
#include "runtime/readings.h"
#include "runtime/signals.h"
#include "runtime/unwind.h"

#include <pthread.h>
#include <sys/param.h>

/* pthread_key_create, by a name that no sanitizer replaces. */
int __pthread_key_create(pthread_key_t *key, void (*destructor)(void *));

enum { INLINE_KEY_COUNT = 32 };

struct visit {
    struct slot *slot;
    thread_work *work;
    void *argument;
    bool is_child, keeps_vectors;
};

static __thread struct slot *own_slot;
static bool has_started;
static pthread_key_t ending_key;

/* `since_ns` is what the thread's clock read when the runtime began to work for it. */
static void begin(struct slot *self, int64_t since_ns)
{
    uint64_t serial = FETCH_ADD(image.next_serial, 1);
    self->tid = SYS(gettid);
    self->cpu_base_ns = serial ? 0 : image.thread_base_ns;
    if (serial)
        STORE(image.has_more_threads, true);
    since_ns = MAX(since_ns, self->cpu_base_ns);
    self->wall_base_ns = serial ? clock_ns(CLOCK_MONOTONIC) : image.monotonic_ns;
    struct dump_thread_record record = {
        .serial = serial,
        .started_ns = image.record.started_ns + (self->wall_base_ns - image.monotonic_ns),
        .unsampled_ns = since_ns - self->cpu_base_ns,
        .start_module = self->starts_in_main ? DUMP_STARTS_IN_MAIN : 0,
        .tid = self->tid,
    };
    writer_begin_thread(&self->writer, record, (uintptr_t)self->start.function);
    pthread_setspecific(ending_key, self);
    slot_mark_running(self);
    sampler_begin_thread(self);
    self->sampler.last_clock_ns = readings_take_own(self, since_ns);
}

static void visit_on_own_stack(void *argument)
{
    const struct visit *visit = argument;
    struct slot *self = visit->slot;
    if (self->state == SLOT_CLAIMED) {
        /* A thread that was created here has hardly run, and reading its clock is dear. */
        bool is_new = self->start.function && !visit->is_child;
        int64_t since_ns = is_new ? 0 : clock_ns(CLOCK_THREAD_CPUTIME_ID);
        if (visit->is_child) {
            image_begin_child();
            unwind_after_fork();
            writer_begin_child(&self->writer);
            counting_begin_child(&self->counting);
        } else {
            counting_begin_thread(&self->counting);
        }
        begin(self, has_started ? since_ns : image.first_clock_ns);
    }
    if (visit->work)
        visit->work(self, visit->argument);
}

static bool visit_slot(struct visit visit)
{
    if (visit.is_child)
        slots_begin_child(own_slot);
    if (!own_slot && (visit.is_child || !image_is_borrowed()))
        own_slot = slot_claim();
    /* It is busy if a thread made by a bare clone shares this one's thread-local data. */
    if (!(visit.slot = own_slot) || EXCHANGE(visit.slot->is_busy, true))
        return false;
    call_on_stack(visit_on_own_stack, &visit,
                  visit.slot->work_stack + sizeof visit.slot->work_stack, visit.keeps_vectors);
    STORE(visit.slot->is_busy, false);
    return true;
}

static bool run(thread_work *work, void *argument, bool keeps_vectors)
{
    return LOAD(has_started) &&
           visit_slot((struct visit){NULL, work, argument, image_was_forked(), keeps_vectors});
}

bool thread_run(thread_work *work, void *argument)
{
    BLOCK_SIGNALS;
    return run(work, argument, false);
}

bool thread_run_masked(thread_work *work, void *argument)
{
    return run(work, argument, false);
}

bool thread_run_in_hook(thread_work *work, void *argument, bool calls_libc)
{
    BLOCK_SIGNALS;
    signals_recover_from_cancel(&old_mask_);
    return run(work, argument, calls_libc || !own_slot || image_was_forked());
}

struct slot *thread_slot(void)
{
    return own_slot;
}

void thread_begin_child(void)
{
    BLOCK_SIGNALS;
    if (LOAD(has_started) && (image_was_forked() || image_is_borrowed()))
        visit_slot((struct visit){.is_child = true});
}

static void end(struct slot *self, UNUSED void *nothing)
{
    sampler_end_thread(&self->sampler);
    signals_reclaim(); /* a thread that cancels itself may not get back to the wrapper */
    signals_recover_from_cancel(&(uint64_t){UINT64_MAX}); /* the next thread may have its id */
    int64_t life_ns = readings_take_own(self, INT64_MAX);
    sampler_note_silence(self, life_ns);
    if (self->start.function)
        short_threads_reweigh(&self->sampler.early, (uintptr_t)self->start.function, life_ns,
                              image.record.tick_ns);
    slot_retire(self);
}

void thread_end(void)
{
    if (own_slot && own_slot->tid == SYS(gettid))
        thread_run(end, NULL);
}

/* It waits for the last round of destructors, so that the host's are sampled. */
static void end_thread(void *slot)
{
    struct slot *self = slot;
    if (++self->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(ending_key, self);
    else
        thread_run(end, NULL);
}

/* The low keys stay the host's: a libc that dlmopen loads hands them out again, with the same
 * places for their values. Higher keys than these would cost each thread a malloc. */
static bool create_ending_key(void)
{
    pthread_key_t spare[INLINE_KEY_COUNT - 1];
    size_t count = 0;
    while (count < COUNT_OF(spare) && !__pthread_key_create(&spare[count], NULL))
        count++;
    int error = __pthread_key_create(&ending_key, end_thread);
    while (count)
        pthread_key_delete(spare[--count]);
    return !error;
}

bool threads_start(void)
{
    if (!create_ending_key() || !(own_slot = slot_claim()))
        return false;
    own_slot->starts_in_main = true;
    visit_slot((struct visit){0});
    pthread_atfork(NULL, NULL, thread_begin_child);
    STORE(has_started, true);
    return true;
}

static void claim_for_new_thread(UNUSED struct slot *self, void *result)
{
    STORE(image.has_more_threads, true);
    *(struct slot **)result = slot_claim();
}

struct slot *thread_prepare(struct thread_start start)
{
    struct slot *slot = NULL;
    thread_run(claim_for_new_thread, &slot);
    if (slot)
        slot->start = start;
    return slot;
}

void thread_give_back(struct slot *slot)
{
    BLOCK_SIGNALS;
    slot_retire(slot);
}

struct thread_start thread_begin_created(void *slot)
{
    struct thread_start start = ((struct slot *)slot)->start;
    BLOCK_SIGNALS;
    if (own_slot) /* a signal handler has run counted code already */
        slot_retire(slot);
    else
        own_slot = slot;
    thread_run_masked(NULL, NULL);
    return start;
}

static void prepare_for_confinement(UNUSED struct slot *self, UNUSED void *nothing)
{
    if (!image_is_borrowed() && writer_make_reserve())
        for (struct slot *slot = slot_first(); slot; slot = slot->next)
            chain_stretch(&slot->writer.chain);
}

void threads_prepare_for_confinement(void)
{
    thread_run(prepare_for_confinement, NULL);
}

void threads_prepare_for_user(uid_t effective)
{
    if (effective != (uid_t)-1 && effective != SYS(geteuid))
        threads_prepare_for_confinement();
}
