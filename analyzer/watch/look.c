/* The thread's clocks say exactly how long it has waited; the looks divide that among stacks. */
#include "analyzer/watch/look.h"

#include "analyzer/watch/glance.h"
#include "analyzer/watch/runnable.h"

#include <sys/param.h>

#define AGE_FOR_ACCOUNT (100 * MILLISECOND) /* of a thread that is never seen blocked */
#define STATUS_INTERVAL (100 * MILLISECOND)

static bool open_account(struct observer *observer, struct watched_thread *thread)
{
    if (thread->account.live)
        return true;
    bool is_main = observer->is_alone && thread->task.tid == thread->task.pid;
    struct dump_thread_record record = {.serial = thread->serial,
                                        .started_ns = thread->started + observer->epoch_ns,
                                        .start_module = is_main ? DUMP_STARTS_IN_MAIN : 0,
                                        .tid = thread->task.tid};
    return observer_open_ledger(observer) &&
           ledger_open_account(&observer->ledger, &thread->account, &record,
                               observer->is_alone ? SAMPLER_OUTSIDE : SAMPLER_TICK);
}

static void credit_wait(struct observer *observer, struct watched_thread *thread, uint32_t stack,
                        int64_t from, int64_t until)
{
    ledger_credit(&observer->ledger, &thread->account, stack, from, until);
    thread->unseen_ns -= stack == NO_ID ? 0 : MAX(until - from, 0);
}

static void credit(struct observer *observer, struct watched_thread *thread, int64_t until)
{
    credit_wait(observer, thread, thread->stack, thread->credited, until);
    thread->credited = MAX(thread->credited, until);
}

static bool is_at(const struct waiting_place *place, const struct kernel_entry *entry)
{
    return place->sp == entry->sp && place->pc == entry->pc;
}

/* The one with that entry, or else the oldest. */
static struct waiting_place *place_for(struct watched_thread *thread,
                                       const struct kernel_entry *entry)
{
    for (size_t i = 0; i < ARRAY_SIZE(thread->places); i++)
        if (is_at(&thread->places[i], entry))
            return &thread->places[i];
    return &thread->places[thread->place_count % ARRAY_SIZE(thread->places)];
}

static uint32_t remember(struct watched_thread *thread, const struct kernel_entry *entry,
                         uint32_t stack)
{
    struct waiting_place *place = place_for(thread, entry);
    thread->place_count += !is_at(place, entry);
    *place = (struct waiting_place){entry->sp, entry->pc, stack};
    return thread->last_stack = stack;
}

static uint32_t stack_last_seen_at(struct watched_thread *thread, const struct kernel_entry *entry)
{
    const struct waiting_place *place = place_for(thread, entry);
    return is_at(place, entry) ? place->stack : NO_ID;
}

/* A brief wait is over before its file's name has been read, and the descriptor may be another
 * file's by then. A name that it had at the look before, too, has held in between. */
static bool has_new_name(struct observer *observer, const struct kernel_entry *entry,
                         const char *name)
{
    if (!*name)
        return false;
    uint64_t *last = &observer->last_names[entry->arguments[0] % ARRAY_SIZE(observer->last_names)];
    uint64_t hash = hash_bytes(name, strlen(name)) ^ entry->arguments[0], before = *last;
    *last = hash;
    return hash != before;
}

/* To drop the looks that a thread woke during would slight the briefest waits. The call is sure,
 * but the stack is believed only if it is known: behind an indirect call, the frames of what the
 * thread did next would pass for the callers. */
static uint32_t find_waiting_stack(struct observer *observer, struct watched_thread *thread,
                                   struct glance *glance)
{
    static struct reason reason;
    struct space *space = &observer->walker.space;
    const struct kernel_entry *entry = &glance->entry;
    if (!glance->stack.size || !open_account(observer, thread))
        return NO_ID;
    if (walker_hides(&observer->walker, entry->pc)) /* the runtime waits, and not the host */
        return ledger_bare_stack(&observer->ledger, &thread->account, ACTIVITY_OTHER_WAIT);
    space->task = thread->task;
    int64_t next_survey = space->next_survey;
    struct walk walk = walker_walk_blocked(&observer->walker, entry, &glance->stack);
    if (!walk.is_whole && glance->has_run && glance->time < next_survey)
        thread->rewalk_at = next_survey;
    find_reason(space, &observer->roles, entry, walk, &reason);
    fit_next_copy(thread, glance);
    /* A walk is also cut when its process ends under it. */
    bool may_be_stale = glance->stack.went_on || !walk.is_whole;
    bool doubts_name = has_new_name(observer, entry, reason.name);
    if (glance->has_woken || ((may_be_stale || doubts_name) && has_run_since(thread, glance))) {
        uint32_t known =
            ledger_find_stack(&observer->ledger, &thread->account, space, walk, &reason);
        if (known != NO_ID)
            return remember(thread, entry, known);
        if (glance->has_woken || may_be_stale)
            return stack_last_seen_at(thread, entry);
        if (doubts_name)
            *reason.name = 0;
    }
    return remember(thread, entry,
                    ledger_add_stack(&observer->ledger, &thread->account, space, walk, &reason));
}

static int64_t busy_since_last_look(const struct watched_thread *thread,
                                    const struct task_clocks *clocks)
{
    return clocks->cpu_ns - MAX(thread->clocks.cpu_ns, thread->base.cpu_ns) + clocks->runnable_ns -
           MAX(thread->clocks.runnable_ns, thread->base.runnable_ns);
}

/* What a thread did while the watcher was stopped or was not allowed to see is not guessed. */
static void credit_unseen(struct observer *observer, struct watched_thread *thread,
                          const struct task_clocks *clocks, int64_t now)
{
    int64_t from = thread->looked + busy_since_last_look(thread, clocks);
    if (from < now && open_account(observer, thread))
        credit_wait(observer, thread,
                    ledger_bare_stack(&observer->ledger, &thread->account, ACTIVITY_OTHER_WAIT),
                    from, now);
    thread->wakes_from = thread->last_stack = NO_ID;
    if (thread->account.live)
        credit_runnable(&observer->ledger, thread, clocks, now);
    thread->credited = now;
}

/* Time that no sample can fall in must not go to those that were taken. */
static void credit_unsampled(struct observer *observer, struct watched_thread *thread,
                             enum activity activity, int64_t ns, int64_t now)
{
    struct ledger *ledger = &observer->ledger;
    if (ns > 0)
        ledger_credit(ledger, &thread->account,
                      ledger_bare_stack(ledger, &thread->account, activity), now - ns, now);
}

static void note_status(struct observer *observer, struct watched_thread *thread,
                        const struct task_clocks *clocks, int64_t now)
{
    struct task_status status;
    if (!task_read_status(thread->task, &status))
        return;
    int64_t user_ns = MAX(status.user_ns - thread->user_base_ns, thread->user_ns);
    int64_t system_ns = MAX(status.system_ns - thread->system_base_ns, thread->system_ns);
    if (observer->cpu_view != SEES_ALL_CPU)
        credit_unsampled(observer, thread, ACTIVITY_SYSTEM, system_ns - thread->system_ns, now);
    if (observer->cpu_view == SEES_NO_CPU)
        credit_unsampled(observer, thread, ACTIVITY_USER, user_ns - thread->user_ns, now);
    struct dump_thread_live *live = ledger_thread(&observer->ledger, &thread->account);
    memcpy(live->name, status.name, sizeof live->name);
    live->system_ns = thread->system_ns = system_ns;
    thread->user_ns = user_ns;
    thread->status_read = now;
    thread->status_turns = clocks->turns;
}

static void note_clocks(struct observer *observer, struct watched_thread *thread,
                        const struct task_clocks *clocks, int64_t now)
{
    struct dump_thread_live *live = ledger_thread(&observer->ledger, &thread->account);
    live->wall_ns = MAX(now - thread->started, live->wall_ns);
    live->cpu_ns = MAX(clocks->cpu_ns - thread->base.cpu_ns, 0);
    live->runnable_ns = MAX(clocks->runnable_ns - thread->base.runnable_ns, 0);
}

static void enter_state(struct observer *observer, struct watched_thread *thread,
                        struct glance *glance, const struct pace *pace)
{
    if (glance->state != thread->state || (glance->has_run && glance->state == TASK_BLOCKED))
        thread->steady_since = glance->time;
    thread->state = glance->state;
    if (!glance->is_where_it_was) {
        thread->rewalk_at = glance->has_woken ? glance->time : 0;
        thread->stack =
            glance->state == TASK_BLOCKED ? find_waiting_stack(observer, thread, glance) : NO_ID;
    }
    ledger_count_sample(&observer->ledger, thread->stack);
    credit(observer, thread, glance->time);
    double slot_ns = (double)(MAX(thread->slot.end, pace->round_end) - thread->slot.start);
    credit_wait(observer, thread, thread->stack,
                glance->time - (int64_t)(glance->extra_share * slot_ns), glance->time);
}

void close_last_wait(struct observer *observer, struct watched_thread *thread)
{
    credit(observer, thread, MIN(thread->slot.start, time_now()));
    thread->state = TASK_GONE;
    thread->stack = NO_ID;
}

/* Gives the last look the rest of its slot. */
static void close_last_slot(struct observer *observer, struct watched_thread *thread,
                            const struct glance *glance, const struct pace *pace)
{
    const struct task_clocks *clocks = &glance->clocks;
    int64_t now = glance->time;
    if (thread->state == TASK_HIDDEN ||
        (glance->has_run && pace_has_missed(pace, &thread->slot, now)))
        credit_unseen(observer, thread, clocks, now);
    credit(observer, thread, MIN(thread->slot.start, now));
    if (!thread->clocks.turns) /* it is new, and has not been blocked for all of its life */
        thread->credited = MIN(thread->credited + busy_since_last_look(thread, clocks), now);
}

static void keep_account(struct observer *observer, struct watched_thread *thread,
                         const struct task_clocks *clocks, bool is_last, int64_t now)
{
    bool deserves_one = observer->records_all || now - thread->started > AGE_FOR_ACCOUNT;
    if (!thread->account.live && !(deserves_one && open_account(observer, thread)))
        return;
    credit_runnable(&observer->ledger, thread, clocks, now);
    note_clocks(observer, thread, clocks, now);
    bool is_stale = clocks->turns != thread->status_turns || thread->state == TASK_RUNNING;
    if (observer->is_alone && is_stale && (is_last || now > thread->status_read + STATUS_INTERVAL))
        note_status(observer, thread, clocks, now);
}

bool look_at_thread(struct observer *observer, struct watched_thread *thread, struct pace *pace)
{
    SCOPED(free_pointer)
    struct glance *glance =
        TAKE(thread->glance) ?: glance_at(thread, observer->walker.space.memory);
    int64_t now = glance->time;
    if (glance->state == TASK_GONE) {
        close_last_wait(observer, thread);
        return false;
    }
    close_last_slot(observer, thread, glance, pace);
    size_t known_stacks = observer->ledger.stacks.count;
    enter_state(observer, thread, glance, pace);
    pace->has_learnt |= observer->ledger.stacks.count > known_stacks;
    keep_account(observer, thread, &glance->clocks, pace->is_for_all, now);
    if (glance->has_run || thread->stack != NO_ID)
        thread->wakes_from = thread->stack;
    thread->is_restless = glance->has_run && thread->clocks.turns;
    thread->unseen_ns += now - thread->looked - busy_since_last_look(thread, &glance->clocks);
    thread->clocks = glance->clocks;
    thread->looked = now;
    pace_next_slot(pace, &thread->slot, now - thread->steady_since, thread->state == TASK_BLOCKED);
    return glance->has_run;
}

void enter_loss(struct observer *observer, struct watched_thread *thread, enum dump_loss_kind kind,
                uint64_t count)
{
    if (open_account(observer, thread))
        ledger_thread(&observer->ledger, &thread->account)->losses[kind] += count;
}

/* The kernel's copy ends at the first page that was never touched, as in a large local array.
 * Reading such pages maps the shared page of zeros there, so that later copies go on. */
static void bridge_untouched_pages(const struct space *space, const struct stack_copy *stack)
{
    if (stack->missed - stack->address >= SAMPLED_STACK_BYTES)
        return;
    for (uint64_t page = page_of(stack->address + stack->size); page < stack->missed;
         page += PAGE_BYTES)
        space_read(space, page, &(char){0}, 1);
}

/* Samples also stand in for the clocks, which cannot be read once the thread has ended. */
void enter_cpu_sample(struct observer *observer, struct watched_thread *thread,
                      struct cpu_sample *sample)
{
    static struct reason reason;
    struct ledger *ledger = &observer->ledger;
    if (!open_account(observer, thread))
        return;
    struct walk walk = walker_walk(&observer->walker, &sample->frame, &sample->stack);
    if (!walk.is_whole)
        bridge_untouched_pages(&observer->walker.space, &sample->stack);
    reason.activity = sample->is_in_kernel ? ACTIVITY_SYSTEM : ACTIVITY_USER;
    uint32_t stack =
        ledger_add_stack(ledger, &thread->account, &observer->walker.space, walk, &reason);
    ledger_count_sample(ledger, stack);
    ledger_credit(ledger, &thread->account, stack, sample->time - sample->weight_ns, sample->time);
    if (stack == NO_ID || !walk.is_whole)
        enter_loss(observer, thread, stack == NO_ID ? DUMP_LOST_SAMPLES : DUMP_LOST_BROKEN_STACKS,
                   1);
    struct dump_thread_live *live = ledger_thread(ledger, &thread->account);
    if (sample->time > thread->looked)
        live->cpu_ns += sample->weight_ns;
    live->wall_ns = MAX(MAX(sample->time - thread->started, live->wall_ns), live->cpu_ns);
}
