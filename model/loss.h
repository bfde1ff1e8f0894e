/* The kinds of things that a profile can lack. A new kind is a name here and a row in loss.c. */
#pragma once

#include <stdbool.h>

enum loss_kind {
    LOSS_CALLS,
    LOSS_SAMPLES,
    LOSS_DEEP_STACKS,
    LOSS_BROKEN_STACKS,
    LOSS_TIMERS,
    LOSS_THREADS,
    LOSS_TIME_OUTSIDE_THREADS,
    LOSS_TIME_OF_DESCENDANTS,
    LOSS_UNEVEN_TIME,
    LOSS_CONFINED_THREADS,
    LOSS_PROGRAMS,
    LOSS_WAIT_STACKS,
    LOSS_THREADED_GMON,
    LOSS_UNNAMED_CALLS,
    LOSS_UNNAMED_SAMPLES,
    LOSS_UNCOUNTED_MODULES,
    LOSS_LATE_GMON,
    LOSS_PARTLY_COUNTED,
    LOSS_KIND_COUNT
};

/* Which figures a loss makes doubtful, so that a gate knows whether it can judge. */
enum loss_effect {
    SPOILS_CALLS = 1 << 0,
    SPOILS_SELF_TIME = 1 << 1,
    SPOILS_STACKS = 1 << 2,
    SPOILS_WAITS = 1 << 3,
    SPOILS_NAMES = 1 << 4,
};

struct loss_description {
    const char *name; /* `kind` in the `losses` view; stores keep it, so it must not change */
    const char *time_phrase; /* where the count is milliseconds, the name without that unit */
    unsigned effects;
    bool is_derived; /* every merge works it out anew, rather than taking it from its inputs */
};

const struct loss_description *loss_describe(enum loss_kind kind);
/* LOSS_KIND_COUNT if there is none. */
enum loss_kind loss_named(const char *name);
