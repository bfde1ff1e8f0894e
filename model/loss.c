#include "model/loss.h"

#include <string.h>

#define COUNT(name) name, NULL
#define TIME(phrase) phrase " (ms)", phrase

static const struct loss_description descriptions[LOSS_KIND_COUNT] = {
    [LOSS_CALLS] = {COUNT("calls not recorded"), SPOILS_CALLS},
    [LOSS_SAMPLES] = {COUNT("samples not recorded"), SPOILS_SELF_TIME},
    [LOSS_DEEP_STACKS] = {COUNT("stacks cut at 8192 frames"), SPOILS_STACKS},
    [LOSS_BROKEN_STACKS] = {COUNT("stacks cut by failed unwinding"), SPOILS_STACKS},
    [LOSS_TIMERS] = {COUNT("threads without a timer"), SPOILS_SELF_TIME},
    [LOSS_THREADS] = {COUNT("threads without a dump"), SPOILS_CALLS | SPOILS_SELF_TIME},
    [LOSS_TIME_OUTSIDE_THREADS] = {TIME("CPU time outside the recorded threads"), SPOILS_SELF_TIME,
                                   .is_derived = true},
    [LOSS_TIME_OF_DESCENDANTS] = {TIME("CPU time of descendants that left no dump"),
                                  SPOILS_CALLS | SPOILS_SELF_TIME, .is_derived = true},
    [LOSS_UNEVEN_TIME] = {TIME("CPU time sampled unevenly"), SPOILS_SELF_TIME},
    [LOSS_CONFINED_THREADS] = {COUNT("threads not sampled under a sandbox or Valgrind"),
                               SPOILS_SELF_TIME},
    [LOSS_PROGRAMS] = {COUNT("programs started without a fitting runtime"),
                       SPOILS_CALLS | SPOILS_SELF_TIME},
    [LOSS_UNCOUNTED_MODULES] = {COUNT("modules that --count could not rewrite"), SPOILS_CALLS},
    [LOSS_PARTLY_COUNTED] = {COUNT("modules that ran uncounted, and counted in another process"),
                             SPOILS_CALLS, .is_derived = true},
    [LOSS_WAIT_STACKS] = {TIME("waiting time whose stacks are cut"), SPOILS_WAITS},
    [LOSS_THREADED_GMON] = {COUNT("gmon.out files that may lack calls made by threads"),
                            SPOILS_CALLS},
    [LOSS_LATE_GMON] = {COUNT("gmon.out files that leave out the code before _start"),
                        SPOILS_CALLS | SPOILS_SELF_TIME},
    [LOSS_UNNAMED_CALLS] = {COUNT("calls into binaries that were not found"), SPOILS_NAMES,
                            .is_derived = true},
    [LOSS_UNNAMED_SAMPLES] = {COUNT("samples in binaries that were not found"), SPOILS_NAMES,
                              .is_derived = true},
};

const struct loss_description *loss_describe(enum loss_kind kind)
{
    return &descriptions[kind];
}

enum loss_kind loss_named(const char *name)
{
    enum loss_kind kind = 0;
    while (kind < LOSS_KIND_COUNT && strcmp(descriptions[kind].name, name) != 0)
        kind++;
    return kind;
}
