/* SPDX-License-Identifier: MIT */
/* Two timers share a thread's CPU time. The perf timer, where the kernel allows it, speaks for the
 * time in user mode. The tick speaks for the rest: the time in the kernel, and all of the time
 * while the perf timer is not running. Each sample's weight is the time that it stands for, and
 * time that neither can speak for goes to a stack with no frames. */
#include "runtime/sample/sampler.h"

#include "runtime/count/counting.h"
#include "runtime/process/image.h"
#include "runtime/sample/clocks.h"
#include "runtime/sample/pacing.h"
#include "runtime/sample/perf_event.h"
#include "runtime/support/warning.h"
#include "runtime/thread/thread.h"

#include <sys/param.h>
#include <sys/resource.h>

enum {
    REVIEW_PERIOD_NS = 12000000,   /* if no tick comes sooner */
    MOST_SHALLOW_COST_NS = 100000, /* a sample that took longer was preempted */
    BRIEF_COMMAND_NS = 1000000,
    PROCESS_NOTE_PERIOD_NS = 50000000,
    SILENT_TICKS = 4,       /* with no signal for so many in user mode, the host has blocked it */
    SIGNAL_PATH_NS = 20000, /* a lone tick this soon after a sample has struck its signal */
};

struct signal {
    const ucontext_t *context;
    int code;
};

struct sample {
    struct recorded_stack stack;
    int64_t weight_ns;
};

static _Alignas(8) int64_t process_noted_ns;

/* The process's clock costs a step for each thread, so it is read seldom. */
static void note_process_if_due(struct thread_data *self)
{
    int64_t now_ns = self->wall_base_ns + LOAD(self->writer.live->wall_ns);
    int64_t noted_ns = LOAD(process_noted_ns);
    if (now_ns - noted_ns >= PROCESS_NOTE_PERIOD_NS &&
        COMPARE_EXCHANGE(process_noted_ns, noted_ns, now_ns))
        writer_note_process(&self->writer);
}

static void place_in_time(struct thread_data *data, struct sample sample)
{
    int64_t started_ns = image.record.started_ns + (data->wall_base_ns - image.monotonic_ns);
    if (sample.stack.samples)
        timeline_add(&data->sampler.timeline, &data->writer.log,
                     (struct sighting){sample.stack.number, sample.weight_ns, started_ns,
                                       LOAD(data->writer.live->wall_ns)});
}

static void add_unsampled(struct thread_data *data, enum activity activity, int64_t weight_ns)
{
    if (weight_ns <= 0)
        return;
    struct sample sample = {
        stacks_find(&data->sampler.walker.stacks, &data->writer, activity, NULL, 0), weight_ns};
    if (sample.stack.samples)
        samples_add(sample.stack.samples, 0, weight_ns);
    place_in_time(data, sample);
}

static struct sample take_sample(struct thread_data *self, const ucontext_t *context,
                                 enum activity activity, int64_t weight_ns)
{
    struct walked_stack stack = {{&self->writer.live->paused, NO_STACK_NUMBER}, DUMP_LOSS_COUNT};
    if (!counting_is_paused())
        stack = walker_sample(&self->sampler.walker, &self->writer, context, activity, weight_ns);
    if (stack.loss != DUMP_LOSS_COUNT)
        writer_lose(&self->writer, stack.loss, 1);
    if (stack.recorded.samples)
        samples_add(stack.recorded.samples, !stack.is_repeat, weight_ns);
    else
        add_unsampled(self, activity, weight_ns);
    return (struct sample){stack.recorded, weight_ns};
}

static void pass_time(struct thread_data *data, int64_t cpu_ns)
{
    struct sampler *sampler = &data->sampler;
    int64_t elapsed_ns = MAX(0, cpu_ns - sampler->last_clock_ns);
    int64_t own_ns = MIN(sampler->unread_own_ns, elapsed_ns);
    STORE(data->writer.live->profiler_ns, data->writer.live->profiler_ns + own_ns);
    sampler->unread_ns = sampler->unread_own_ns = 0;
    sampler->account.window.due_ns += perf_timer_pass(&sampler->perf, elapsed_ns - own_ns);
    sampler->unreviewed_ns += elapsed_ns;
    sampler->last_clock_ns += elapsed_ns;
}

static void review_ticks(struct thread_data *data, bool beside_perf, bool must_close)
{
    struct tick_account *account = &data->sampler.account;
    struct tick_verdict verdict = tick_account_review(account, image.tick_ns, must_close);
    int64_t system_ns = beside_perf
                            ? verdict.unsampled_ns
                            : tick_timer_system_part(&data->sampler.tick, verdict.unsampled_ns);
    add_unsampled(data, ACTIVITY_SYSTEM, system_ns);
    add_unsampled(data, ACTIVITY_USER, verdict.unsampled_ns - system_ns);
    writer_lose(&data->writer, DUMP_LOST_UNEVEN_TIME, verdict.uneven_ns);
}

/* Ticks have passed in user mode and none has arrived, so the signal was blocked: by the runtime
 * for some long work, or by the host with a raw system call. The code that unblocks it must not get
 * the host's time. */
static bool take_silence(struct thread_data *self, struct ticked_time charged, bool is_own)
{
    struct tick_window *window = &self->sampler.account.window;
    int64_t silent_ns = MIN(charged.user_ns + charged.system_ns, window->due_ns);
    if (MIN(charged.user_ns, silent_ns) < SILENT_TICKS * image.tick_ns)
        return false;
    window->due_ns -= silent_ns;
    if (is_own) {
        samples_add(&self->writer.live->in_profiler, 1, silent_ns);
    } else {
        add_unsampled(self, ACTIVITY_USER, silent_ns);
        writer_lose(&self->writer, DUMP_LOST_SAMPLES, silent_ns / image.tick_ns);
    }
    return true;
}

/* At a rate below the tick's, ticks are chosen at random and weigh the more. */
static int64_t weigh_tick(struct sampler *sampler, int64_t met_ns)
{
    if (image.period_ns <= met_ns)
        return met_ns;
    return perf_timer_draw(&sampler->perf, image.period_ns) < met_ns ? image.period_ns : 0;
}

/* Returns the time since the last tick that was signalled. Ticks in the kernel that were skipped
 * have no sample; beside the perf timer, the account finds that out by itself. */
static struct ticked_time read_ticks(struct thread_data *self)
{
    struct sampler *sampler = &self->sampler;
    struct ticked_time charged = tick_timer_read(&sampler->tick);
    STORE(self->writer.live->system_ns, self->writer.live->system_ns + MAX(0, charged.system_ns));
    if (!sampler->tick.skips_kernel)
        return charged;
    int64_t skipped_ns = sampler->perf.event ? 0 : MAX(0, charged.system_ns);
    sampler->account.window.due_ns -= skipped_ns;
    add_unsampled(self, ACTIVITY_SYSTEM, skipped_ns);
    return (struct ticked_time){charged.user_ns};
}

static struct sample sample_tick(struct thread_data *self, const ucontext_t *context,
                                 enum activity activity, int64_t charged_ns)
{
    struct sampler *sampler = &self->sampler;
    int64_t met_ns = MAX(1, (charged_ns + image.tick_ns / 2) / image.tick_ns) * image.tick_ns;
    struct sample sample = {.weight_ns = weigh_tick(sampler, met_ns)};
    if (sample.weight_ns)
        sample = take_sample(self, context, activity, sample.weight_ns);
    tick_account_add(&sampler->account,
                     (struct tick_sample){sample.stack.samples, sample.weight_ns}, met_ns,
                     clock_ns(CLOCK_MONOTONIC), image.tick_ns);
    short_threads_note(
        &sampler->early,
        (struct early_sample){sample.stack.samples, sampler->last_clock_ns, sample.weight_ns});
    return sample;
}

static struct sample on_tick(struct thread_data *self, const ucontext_t *context, int64_t gap_ns)
{
    struct sampler *sampler = &self->sampler;
    struct ticked_time charged = read_ticks(self);
    enum activity activity = charged.system_ns > charged.user_ns ? ACTIVITY_SYSTEM : ACTIVITY_USER;
    if (take_silence(self, charged, is_in_profiler(context)))
        return (struct sample){0};
    if (activity == ACTIVITY_SYSTEM)
        tick_timer_spare_io_uring(&sampler->tick);
    bool struck_a_signal = gap_ns < SIGNAL_PATH_NS && charged.system_ns <= image.tick_ns;
    if (!sampler->perf.event || (activity == ACTIVITY_SYSTEM && !struck_a_signal))
        return sample_tick(self, context, activity, charged.user_ns + charged.system_ns);
    if (activity == ACTIVITY_USER)
        perf_timer_note_user_tick(&sampler->perf);
    return (struct sample){0};
}

/* Returns the switches since the last call, and adds them to the account. */
static struct tick_window count_switches(struct sampler *sampler)
{
    struct kernel_rusage usage = {.ru_nvcsw = sampler->sleeps, .ru_nivcsw = sampler->preemptions};
    SYS(getrusage, RUSAGE_THREAD, &usage);
    struct tick_window since = {.sleeps = usage.ru_nvcsw - sampler->sleeps,
                                .preemptions = usage.ru_nivcsw - sampler->preemptions};
    sampler->sleeps = usage.ru_nvcsw;
    sampler->preemptions = usage.ru_nivcsw;
    sampler->account.window.sleeps += since.sleeps;
    sampler->account.window.preemptions += since.preemptions;
    return since;
}

static void note_sampler(struct thread_data *self)
{
    self->sampler.has_used_perf |= self->sampler.perf.event != NULL;
    bool is_allowed = self->sampler.has_used_perf || perf_events_are_allowed();
    STORE(self->writer.live->sampler, is_allowed ? SAMPLER_CPU_CLOCK : SAMPLER_TICK);
}

/* A window of ticks holds either the kernel's time or all time, so it ends where that changes. */
static void review(struct thread_data *self)
{
    struct sampler *sampler = &self->sampler;
    struct tick_window since = count_switches(sampler);
    bool had_event = sampler->perf.event;
    int64_t unweighed_ns = sampler->perf.unweighed_ns;
    perf_timer_review(&sampler->perf, sampler->unreviewed_ns, since.sleeps, since.preemptions);
    sampler->unreviewed_ns = 0;
    review_ticks(self, had_event, had_event != (sampler->perf.event != NULL));
    if (had_event && !sampler->perf.event)
        sampler->account.window.due_ns += unweighed_ns;
    note_sampler(self);
    note_process_if_due(self);
    clocks_note_details(self);
}

static void handle_tick(struct thread_data *self, const ucontext_t *context)
{
    struct sampler *sampler = &self->sampler;
    int64_t gap_ns = clock_ns(CLOCK_MONOTONIC) - sampler->last_wall_ns;
    int64_t since_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!since_ns)
        return;
    pass_time(self, since_ns);
    struct sample sample = on_tick(self, context, gap_ns);
    review(self);
    sampler->last_clock_ns = clocks_note_own(self, since_ns);
    place_in_time(self, sample);
}

static void catch_up(struct thread_data *self, bool ends_stretch)
{
    struct sampler *sampler = &self->sampler;
    int64_t since_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    pass_time(self, since_ns);
    if (ends_stretch)
        sampler->account.window.due_ns += perf_timer_renew(&sampler->perf);
    review(self);
    sampler->last_clock_ns = clocks_note_own(self, since_ns);
    sampler->last_wall_ns = self->wall_base_ns + LOAD(self->writer.live->wall_ns);
}

/* It seldom reads the thread's CPU clock, since that lets the scheduler preempt the thread. It
 * would then resume a whole period before the next sample, and what it does first would be missed.
 */
static void handle_perf_signal(struct thread_data *self, const struct signal *signal)
{
    struct sampler *sampler = &self->sampler;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    int64_t weight_ns = perf_timer_weigh(&sampler->perf, now_ns - sampler->last_wall_ns);
    STORE(self->writer.live->wall_ns, MAX(self->writer.live->wall_ns, now_ns - self->wall_base_ns));
    if (weight_ns)
        place_in_time(self, take_sample(self, signal->context, ACTIVITY_USER, weight_ns));
    sampler->account.window.other_ns += weight_ns;
    sampler->unread_ns += weight_ns;
    sampler->last_wall_ns = clock_ns(CLOCK_MONOTONIC);
    sampler->unread_own_ns +=
        MIN(sampler->last_wall_ns - now_ns, MOST_SHALLOW_COST_NS + sampler->walker.deep_debt_ns);
    bool ends_stretch = perf_timer_ends_stretch(&sampler->perf, signal->code == POLL_HUP);
    if (ends_stretch || sampler->unread_ns >= REVIEW_PERIOD_NS)
        catch_up(self, ends_stretch);
}

static void handle_signal(struct thread_data *self, void *argument)
{
    const struct signal *signal = argument;
    if (!LOAD(self->sampler.is_running))
        return;
    if (signal->code == SI_TIMER)
        handle_tick(self, signal->context);
    else
        handle_perf_signal(self, signal);
}

static bool on_signal(const siginfo_t *info, ucontext_t *context)
{
    if (info->si_code != SI_TIMER && info->si_code != POLL_IN && info->si_code != POLL_HUP)
        return false;
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr == thread_data_own())
        thread_run_masked(handle_signal, &(struct signal){context, info->si_code});
    return true;
}

void sampler_init(void)
{
    unwind_init();
    signals_init(on_signal);
}

void sampler_begin_child(void)
{
    perf_events_forget();
}

static int64_t short_life_ns(void)
{
    return DUMP_SHORT_THREAD_TICKS * image.record.tick_ns;
}

/* The machine's first perf event takes some 15 ms to open, which a brief command should not pay. */
static void begin_perf_timer(struct thread_data *self)
{
    struct perf_timer *timer = &self->sampler.perf;
    bool starts_late = self->starts_in_main && !program_may_pace_itself();
    perf_timer_begin(timer, self->tid, self->wall_base_ns);
    timer->rest_ns = starts_late ? BRIEF_COMMAND_NS : short_life_ns();
    if (!starts_late)
        perf_timer_start_early(timer, self->wall_base_ns);
}

static void start_timers(struct thread_data *self, bool is_new)
{
    struct sampler *sampler = &self->sampler;
    signals_begin_thread(self->signal_stack);
    long error = tick_timer_start(&sampler->tick, self->tid, self, is_new);
    if (error) {
        writer_lose(&self->writer, DUMP_LOST_TIMERS, 1);
        warn_once("cannot make", "a CPU timer", error,
                  "some threads have call counts but no samples; raise `ulimit -i`");
        return;
    }
    begin_perf_timer(self);
    if (!is_new)
        count_switches(sampler);
    STORE(self->writer.live->system_ns, 0);
    STORE(sampler->is_running, true);
    note_sampler(self);
}

void sampler_begin_thread(struct thread_data *self, int64_t since_ns)
{
    struct sampler *sampler = &self->sampler;
    sampler->is_running = sampler->has_used_perf = sampler->tick.is_set = false;
    sampler->perf.event = NULL;
    sampler->unread_ns = sampler->unread_own_ns = 0;
    sampler->last_wall_ns = self->wall_base_ns;
    sampler->unreviewed_ns = sampler->sleeps = sampler->preemptions = sampler->early.count = 0;
    timeline_clear(&sampler->timeline);
    walker_clear(&sampler->walker);
    if (self->is_sampled)
        start_timers(self, !since_ns);
    tick_account_clear(&sampler->account);
    sampler->last_clock_ns = clocks_note_first(self, since_ns);
}

/* The samples of a short thread are left as they are, since merge pools them with others'. */
static void settle(struct thread_data *data, int64_t cpu_ns)
{
    struct sampler *sampler = &data->sampler;
    pass_time(data, cpu_ns);
    if (cpu_ns - data->cpu_base_ns < short_life_ns())
        return;
    if (data == thread_data_own()) {
        count_switches(sampler);
        if (sampler->is_running)
            take_silence(data, read_ticks(data), false);
    }
    if (sampler->is_running) {
        review_ticks(data, sampler->perf.event, true);
    } else {
        add_unsampled(data, ACTIVITY_USER,
                      sampler->account.window.due_ns - sampler->account.window.met_ns);
        tick_account_clear(&sampler->account);
    }
}

void sampler_finish_thread(struct thread_data *self)
{
    struct sampler *sampler = &self->sampler;
    int64_t life_ns = clocks_note_last(self);
    settle(self, life_ns);
    sampler_end_thread(sampler);
    if (self->start.function && !sampler->has_used_perf)
        short_threads_reweigh(&sampler->early, (uintptr_t)self->start.function, life_ns,
                              image.record.tick_ns);
}

static void settle_other(struct thread_data *data, UNUSED void *nothing)
{
    int64_t cpu_ns = data->state == THREAD_RUNNING ? clock_ns(clock_of_thread(data->tid)) : 0;
    if (cpu_ns)
        settle(data, cpu_ns);
}

void sampler_settle_all(struct thread_data *self)
{
    int64_t since_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    settle(self, since_ns);
    for (struct thread_data *data = thread_data_first(); data; data = data->next)
        if (data != self)
            thread_borrow(data, settle_other, NULL);
    clocks_note_all(self, since_ns);
}

void sampler_end_thread(struct sampler *sampler)
{
    STORE(sampler->is_running, false);
    tick_timer_stop(&sampler->tick);
    perf_timer_stop(&sampler->perf);
}
