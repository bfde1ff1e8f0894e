#include "analyzer/analysis/losses.h"

#include "analyzer/analysis/generators.h"
#include "analyzer/gmon/late_start.h"
#include "base/options.h"

#include <inttypes.h>

char *describe_loss(const struct loss_sum *loss)
{
    char where[32] = "";
    if (loss->processes > 1)
        snprintf(where, sizeof where, " in %u processes", loss->processes);
    const struct loss_description *kind = loss_describe(loss->kind);
    if (!kind->time_phrase)
        return xasprintf("%s: %" PRIu64 "%s", kind->name, loss->count, where);
    return xasprintf("%s: %.3f s%s", kind->time_phrase, loss->count / 1e3, where);
}

/* No compiler's option gives unwind tables to generated code, or to Go's. */
static const char *cure_for_cut_stacks(const struct profile *profile)
{
    const struct generator *generator = find_generator(profile);
    if (generator)
        return generator->stacks_cure;
    VEC_FOREACH (module, profile->modules)
        if (module->origin == ORIGIN_GO || module->origin == ORIGIN_GENERATED)
            return NULL;
    VEC_FOREACH (thread, profile->threads)
        if (thread->sampler == SAMPLER_OUTSIDE)
            return "start the program under 'mtgprof record'; from outside, only the inner end of "
                   "a stack is seen";
    return "build with -fasynchronous-unwind-tables, which is not the default on 32-bit ARM and "
           "RISC-V";
}

char *loss_cure(const struct profile *profile, const struct loss_sum *loss)
{
    switch (loss->kind) {
    case LOSS_BROKEN_STACKS: {
        const char *cure = cure_for_cut_stacks(profile);
        return cure ? xstrdup(cure) : NULL;
    }
    case LOSS_UNCOUNTED_MODULES:
        return xstrdup(
            "the runtime said why on standard error; code built with -pg is counted all the same");
    case LOSS_PARTLY_COUNTED:
        return xasprintf("record every run with %s, and with a glob for each copy of a module in "
                         "the system's folders",
                         option_name(OPTION_COUNT_CALLS));
    case LOSS_THREADED_GMON:
        return xstrdup(
            "run the program under 'mtgprof record', whose runtime counts every thread exactly");
    case LOSS_LATE_GMON:
        return xstrdup(LATE_START_CURE);
    case LOSS_UNNAMED_CALLS:
    case LOSS_UNNAMED_SAMPLES:
        return xasprintf("name their folder: mtgprof merge %s DIR %s STORE STORE",
                         option_name(OPTION_SEARCH_PATH), option_name(OPTION_OUTPUT));
    default:
        return NULL;
    }
}
