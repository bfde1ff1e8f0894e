/* Nothing holds the thread still, so its clocks are read before and after its stack: if they are
 * unchanged, so was the stack.
 *
 * While the watcher has a core, the threads that need one fall behind, and brief waits run out. So
 * it first notes where all the restless threads are, which is quick, and only then copies stacks.
 *
 * A glance is at a random moment unless the thread shares the watcher's core. Then two things tie
 * the moment to what the thread does, and both are made up for here. */
#include "analyzer/watch/glance.h"

#include <sched.h>
#include <sys/param.h>
#include <unistd.h>

enum { USUAL_COPY = 2048, LARGEST_COPY = 32 * 1024, COPY_SLACK = 256 };

#define STEADY_SLOT (5 * MILLISECOND)
#define USUAL_LATENESS (30 * MICROSECOND) /* of a wake that nothing has held up */
#define BRIEF_TURN (40 * MICROSECOND)
#define UNSEEN_ROUNDS 4 /* fewer may be missing by chance */
#define LARGEST_EXTRA_SHARE 16.0

/* A turn that had begun by then shows only in the CPU time, once it has ended. */
bool has_run_since(struct watched_thread *thread, const struct glance *glance)
{
    struct task_clocks clocks;
    return !task_read_clocks(thread->task, &thread->clocks_file, &clocks) ||
           clocks.turns != glance->clocks.turns || clocks.cpu_ns != glance->clocks.cpu_ns;
}

void fit_next_copy(struct watched_thread *thread, const struct glance *glance)
{
    uint64_t needed = glance->stack.highest - glance->stack.address + COPY_SLACK;
    if (glance->stack.highest)
        thread->stack_bytes = MIN(MAX(needed, thread->stack_bytes / 16 * 15), LARGEST_COPY);
}

static bool shares_core(const struct watched_thread *thread)
{
    struct task_status status;
    return task_read_status(thread->task, &status) && status.core == sched_getcpu();
}

/* A thread that wakes while the watcher has its core stays runnable, with no stack to show. So the
 * end of each wait is lost, for as long as the watcher has been awake. Waits end at the same rate
 * just after the glance as just before, so those that are seen to end then stand for the others. */
static double share_of_lost_ends(const struct pace *pace, int64_t seen, int64_t seen_again)
{
    int64_t before_ns = seen - MAX(pace->planned, pace->woke - USUAL_LATENESS);
    return MIN((double)before_ns / (double)MAX(seen_again - seen, 1), LARGEST_EXTRA_SHARE);
}

/* Without a claim to a busy core, the watcher may get it only because this thread has just blocked.
 * At the planned moment it was then running. */
static bool has_made_watcher_late(const struct watched_thread *thread, const struct glance *glance,
                                  const struct pace *pace)
{
    int64_t late_ns = pace->woke - pace->planned - USUAL_LATENESS;
    return !pace->can_preempt && late_ns > USUAL_LATENESS &&
           glance->clocks.cpu_ns - thread->clocks.cpu_ns >= late_ns && shares_core(thread);
}

static size_t room_for_stack(const struct watched_thread *thread)
{
    return thread->stack_bytes ? thread->stack_bytes : USUAL_COPY;
}

static void copy_stack(struct watched_thread *thread, struct glance *glance, int memory)
{
    uint64_t address = glance->entry.sp - RED_ZONE;
    ssize_t size = pread(memory, glance->bytes, room_for_stack(thread), (off_t)address);
    glance->stack = (struct stack_copy){address, glance->bytes, MAX(size, 0), .can_go_on = true,
                                        .thread_start_sp = thread->start_sp};
}

static struct glance *glance_create(const struct watched_thread *thread)
{
    struct glance *glance = xmalloc(sizeof *glance + room_for_stack(thread));
    *glance = (struct glance){time_now(), .state = TASK_GONE};
    return glance;
}

/* False if the thread has gone. It has stayed if it had no turn since a look found its stack. */
static bool read_clocks(struct watched_thread *thread, struct glance *glance, bool *has_stayed)
{
    if (!task_read_clocks(thread->task, &thread->clocks_file, &glance->clocks)) {
        glance->state = TASK_GONE;
        return false;
    }
    glance->has_run = glance->clocks.turns != thread->clocks.turns ||
                      glance->clocks.cpu_ns != thread->clocks.cpu_ns;
    bool needs_rewalk = thread->rewalk_at && glance->time >= thread->rewalk_at;
    *has_stayed = !glance->has_run && thread->stack != NO_ID && !needs_rewalk;
    return true;
}

/* One that has had no turn is where it was, though it may have been woken; that is not worth a read
 * once it has slept for long. */
struct glance *glance_at(struct watched_thread *thread, int memory)
{
    struct glance *glance = glance_create(thread);
    bool has_stayed;
    if (!read_clocks(thread, glance, &has_stayed))
        return glance;
    glance->state = has_stayed && thread->slot.end - thread->slot.start > STEADY_SLOT
                        ? TASK_BLOCKED
                        : task_read_entry(thread->task, &thread->entry_file, &glance->entry);
    glance->is_where_it_was = has_stayed && glance->state == TASK_BLOCKED;
    if (glance->state == TASK_BLOCKED && !has_stayed) {
        copy_stack(thread, glance, memory);
        glance->has_woken = has_run_since(thread, glance);
    }
    return glance;
}

struct glance *glance_begin(struct watched_thread *thread)
{
    struct glance *glance = glance_create(thread);
    glance->own_turns = proc_own_turns();
    glance->state = task_read_entry(thread->task, &thread->entry_file, &glance->entry);
    return glance;
}

/* Returns whether it has a sure stack of a wait that has ended meanwhile. A thread that waits for
 * this core has not moved, if the watcher has kept the core. */
static bool copy_and_check(struct watched_thread *thread, struct glance *glance, int memory)
{
    bool has_stayed;
    if (!read_clocks(thread, glance, &has_stayed) || glance->state != TASK_BLOCKED)
        return false;
    glance->is_where_it_was = has_stayed;
    if (has_stayed)
        return false;
    copy_stack(thread, glance, memory);
    struct kernel_entry again;
    enum task_state state = task_read_entry(thread->task, &thread->entry_file, &again);
    glance->checked = time_now();
    bool is_held_up =
        state == TASK_RUNNING && shares_core(thread) && proc_own_turns() == glance->own_turns;
    bool waits_on = state == TASK_BLOCKED && !memcmp(&again, &glance->entry, sizeof again);
    glance->has_woken = !(is_held_up || waits_on) || has_run_since(thread, glance);
    return is_held_up && !glance->has_woken;
}

void glance_finish(struct watched_thread *thread, struct glance *glance, int memory,
                   const struct pace *pace)
{
    if (copy_and_check(thread, glance, memory))
        glance->extra_share = share_of_lost_ends(pace, glance->time, glance->checked);
    if (glance->checked && !glance->has_woken && has_made_watcher_late(thread, glance, pace))
        glance->state = TASK_RUNNING;
}

/* Where waking a core takes as long as a wait lasts, the watcher and the thread wake together, and
 * no glance ever finds that wait. Its clocks show that time is missing, though. If it blocks again
 * the moment it has the core, it is in a run of such waits, and this one stands for the last. */
bool glance_at_next_wait(struct watched_thread *thread, int memory, const struct pace *pace)
{
    if (thread->glance->state != TASK_RUNNING ||
        thread->unseen_ns < UNSEEN_ROUNDS * (pace->round_end - pace->round_start) ||
        !shares_core(thread))
        return false;
    int64_t before = time_now();
    sched_yield();
    SCOPED(free_pointer) struct glance *next = glance_begin(thread);
    if (next->state != TASK_BLOCKED || next->time - before > BRIEF_TURN)
        return true;
    copy_and_check(thread, next, memory);
    free(thread->glance);
    thread->glance = TAKE(next);
    return true;
}
