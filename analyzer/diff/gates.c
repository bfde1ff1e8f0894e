#include "analyzer/diff/gates.h"

#include "analyzer/analysis/losses.h"
#include "base/options.h"

#include <math.h>
#include <signal.h>
#include <sys/param.h>

enum { SIGNAL_STATUS = 128 };

/* Less lost time than this share of the whole hides nothing, even from a gate of 0. */
#define HARMLESS_PERCENT 1.0

bool time_regressed(const struct diff *diff, struct gates gates, const struct diff_row *row)
{
    double allowed = gates.time_percent / 100 * (double)diff->total.costs[DIFF_OLD].self_ns;
    return gates.time_percent >= 0 && row->kind != FUNCTION_PROFILER &&
           (double)diff_self_change(row) > allowed && !diff_is_noise(row);
}

/* A function that was not counted before may only have been inlined, so it shows in the total. */
bool calls_regressed(const struct diff *diff, struct gates gates, const struct diff_row *row)
{
    uint64_t old = row->costs[DIFF_OLD].calls;
    return gates.calls_percent >= 0 && (old || row == &diff->total) &&
           (double)diff_calls_change(row) * 100 > gates.calls_percent * (double)old;
}

/* The worst of the selected runs'; -1 if none is known. */
static int exit_status(const struct profile *profile)
{
    int worst = -1;
    VEC_FOREACH (process, profile->processes) {
        const struct run *run = &profile->runs.items[process->run];
        if (process_is_selected(profile, process) && run->has_outcome)
            worst = MAX(worst, run->exit_status);
    }
    return worst;
}

static bool is_crash(int status)
{
    int number = status - SIGNAL_STATUS;
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}

/* A server that is always stopped by a signal ends alike each time, and can be compared. */
static bool check_endings(const struct diff *diff, struct error *error)
{
    for (enum diff_side side = DIFF_SIDES; side--;) {
        int status = exit_status(diff->sides[side].profile);
        if (status <= 0 || (status == exit_status(diff->sides[!side].profile) && !is_crash(status)))
            continue;
        error_set(error,
                  "%s: a gate cannot judge: its command %s with status %d, so it may not have done "
                  "the same work",
                  diff->sides[side].path, is_crash(status) ? "crashed" : "ended", status);
        return error_set_cure(error, "record it again when both runs end alike");
    }
    return true;
}

static bool fail_for_loss(const struct diff_profile *side, const char *gate,
                          const struct loss_sum *loss, struct error *error)
{
    SCOPED(free_pointer) char *text = describe_loss(loss);
    error_set(error, "%s: the gate on %s cannot judge, for a loss: %s", side->path, gate, text);
    SCOPED(free_pointer) char *cure = loss_cure(side->profile, loss);
    return error_set_cure(error, "%s",
                          cure ?: "record it again, or select the threads that lost nothing");
}

static double lost_ns(const struct diff_profile *side, const struct loss_sum *loss)
{
    if (loss_describe(loss->kind)->time_phrase)
        return 1e6 * (double)loss->count;
    return loss->kind == LOSS_SAMPLES ? (double)loss->count * (double)side->sample_ns : INFINITY;
}

static bool check_losses(const struct diff_profile *side, struct gates gates, struct error *error)
{
    double whole_ns = 0;
    VEC_FOREACH (cost, side->costs.functions)
        whole_ns += (double)cost->self_ns;
    double allowed_ns = fmax(gates.time_percent, HARMLESS_PERCENT) / 100 * whole_ns;
    VEC_FOREACH (loss, side->profile->selection.losses) {
        unsigned effects = loss_describe(loss->kind)->effects;
        if (gates.calls_percent >= 0 && effects & SPOILS_CALLS)
            return fail_for_loss(side, "calls", loss, error);
        if (gates.time_percent >= 0 && effects & SPOILS_SELF_TIME &&
            lost_ns(side, loss) > allowed_ns)
            return fail_for_loss(side, "time", loss, error);
    }
    return true;
}

static bool fail_uncounted(const struct diff_profile *side, const char *what, struct error *error)
{
    error_set(error, "%s: the gate on calls cannot judge: calls to %s were not counted", side->path,
              what);
    return error_set_cure(error,
                          "record both profiles with 'mtgprof record %s', or build both with -pg",
                          option_name(OPTION_COUNT_CALLS));
}

static bool check_counting(const struct diff *diff, struct error *error)
{
    if (diff->sides[DIFF_NEW].profile->perspective.window.is_set) {
        error_set(error, "the gate on calls cannot judge a part of a run: calls have no times");
        return error_set_cure(error, "compare whole runs, or the time between two snapshots");
    }
    for (enum diff_side side = DIFF_SIDES; side--;)
        if (diff->total.costs[side].ran && !diff->total.costs[side].is_counted)
            return fail_uncounted(&diff->sides[side], "its functions", error);
    VEC_FOREACH (row, diff->rows) {
        const struct diff_cost *new = &row->costs[DIFF_NEW];
        if (row->selected && row->costs[DIFF_OLD].calls && new->ran && !new->is_counted)
            return fail_uncounted(&diff->sides[DIFF_NEW], row->name, error);
    }
    return true;
}

bool gates_can_judge(const struct diff *diff, struct gates gates, struct error *error)
{
    if (gates.time_percent < 0 && gates.calls_percent < 0)
        return true;
    return check_endings(diff, error) && (gates.calls_percent < 0 || check_counting(diff, error)) &&
           check_losses(&diff->sides[DIFF_NEW], gates, error) &&
           check_losses(&diff->sides[DIFF_OLD], gates, error);
}
