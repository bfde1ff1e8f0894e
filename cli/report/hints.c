#include "cli/report/hints.h"

#include "analyzer/analysis/generators.h"
#include "cli/report/wording.h"

#include <inttypes.h>

enum { MOST_MODULES_IN_HINT = 4, MOST_PARTS_IN_HINT = 3 };
enum { HOT_SHARE = 100 }; /* a function is hot from one part in this many of the time */

/* `pattern` follows --count, and may be "". */
static void print_counting_advice(const struct report *report, const char *lack, unsigned cures,
                                  const char *pattern, const char *what)
{
    SCOPED(free_pointer) char *text = xasprintf("Hint: %s; ", lack);
    if (cures & COUNTS_NEED_PATCHING)
        append(&text, "%s --count%s%s%s",
               report->summary.samplers & 1U << SAMPLER_OUTSIDE ? "start it under record"
                                                                : "record with",
               *pattern ? "=" : "", pattern, cures & COUNTS_NEED_HOOKS ? ", or " : "");
    if (cures & COUNTS_NEED_HOOKS)
        append(&text, "build %s with -pg", what);
    display_line(report->display, COLOR_YELLOW, "%s", text);
}

static bool is_systems(const struct report *report, const struct group *module)
{
    return module_is_systems(&report->profile->modules.items[module->first]);
}

/* Only the busiest module of the system's can have a cure, and it must be named to be counted. */
static bool print_uncounted_system_module(const struct report *report)
{
    const struct group *module = report->summary.modules.items;
    if (!module || !module->counting_cures || !is_systems(report, module))
        return false;
    SCOPED(free_pointer)
    char *lack = concat(module->name, " counted no calls", NULL),
         *pattern = shell_quote(module->name);
    print_counting_advice(report, lack, module->counting_cures, pattern, "it");
    return true;
}

/* Returns whether any of the user's modules has just those cures. */
static bool print_uncounted_modules(const struct report *report, unsigned cures)
{
    SCOPED(free_pointer) char *names = NULL;
    size_t count = 0;
    VEC_FOREACH (module, report->summary.modules)
        if (module->counting_cures == cures && !is_systems(report, module) &&
            count++ < MOST_MODULES_IN_HINT)
            append(&names, "%s%s", names ? ", " : "", module->name);
    if (!count)
        return false;
    append(&names, "%s counted no calls", count > MOST_MODULES_IN_HINT ? " and others" : "");
    print_counting_advice(report, names, cures, "", count > 1 ? "them" : "it");
    return true;
}

static void print_counting_hints(const struct report *report)
{
    bool has_any = print_uncounted_system_module(report);
    for (unsigned cures = COUNTS_NEED_PATCHING | COUNTS_NEED_HOOKS; cures; cures--)
        has_any |= print_uncounted_modules(report, cures);
    if (has_any || !report->summary.counting_cures)
        return;
    /* One of the system's is counted unasked only if it is the command itself. */
    const struct module *program = report->summary.program;
    bool needs_name = module_is_systems(program) && report->summary.processes.count > 1;
    SCOPED(free_pointer) char *pattern = needs_name ? shell_quote(program->name) : xstrdup("");
    print_counting_advice(report, "no calls were counted", report->summary.counting_cures, pattern,
                          program->name);
}

static bool is_hot_and_left_out(const struct report *report, const struct function_cost *cost)
{
    const struct function *function = &report->profile->functions.items[cost->function];
    const struct module *module = &report->profile->modules.items[function->module];
    return module->counted_count && selects_function(report->profile, cost->function) &&
           !function->is_counted && !function_is_placeholder(function) &&
           !strstr(function->symbol, "@plt") && cost->samples &&
           cost->self_ns >= report->summary.ns / HOT_SHARE;
}

static void warn_of_hot_left_out(const struct report *report)
{
    SCOPED(free_pointer) char *names = NULL;
    size_t count = 0;
    int64_t ns = 0;
    VEC_FOREACH (cost, report->costs.functions) {
        if (!is_hot_and_left_out(report, cost))
            continue;
        ns += cost->self_ns;
        if (count++ < MOST_PARTS_IN_HINT)
            append(&names, "%s%s", names ? ", " : "", report->labels.of.items[cost->function].text);
    }
    if (count)
        display_line(report->display, COLOR_YELLOW,
                     "Warning: --count left out %s%s, with %.0f%% of the time; -pg would count %s",
                     names, count > MOST_PARTS_IN_HINT ? " and others" : "",
                     percent_of(ns, report->summary.ns), count > 1 ? "them" : "it");
}

static void print_coverage(const struct report *report)
{
    uint64_t functions = 0, counted = 0;
    VEC_FOREACH (module, report->profile->modules)
        if (selects_module(report->profile, module - report->profile->modules.items)) {
            functions += module->function_count;
            counted += module->counted_count;
        }
    if (counted == functions)
        return;
    display_line(report->display, COLOR_NONE,
                 "--count left out %" PRIu64 " of %" PRIu64 " functions; their calls are blank",
                 functions - counted, functions);
    warn_of_hot_left_out(report);
}

static void print_inlining_hint(const struct report *report, const struct inlining *inlining)
{
    SCOPED(free_pointer) char *parts = NULL;
    const struct function_cost *cost = inlining->cost;
    for (size_t i = 0; i < inlining->parts.count && i < MOST_PARTS_IN_HINT; i++) {
        const struct inlined_part *part = &inlining->parts.items[i];
        SCOPED(free_pointer) char *label = report_inlined_label(report, part->inlined);
        if (!i || part->ns >= cost->self_ns / 50)
            append(&parts, "%s %s %.0f%%", i ? "," : ":", label,
                   percent_of(part->ns, cost->self_ns));
    }
    display_line(report->display, COLOR_YELLOW,
                 "Hint: %.0f%% of %s is inlined code%s; --inline splits it",
                 percent_of(cost->inlined_ns, cost->self_ns),
                 report->labels.of.items[cost->function].text, parts ?: "");
}

static void print_generated_code_hint(const struct report *report)
{
    enum { NOTABLE_PART = 10 };
    const struct profile *profile = report->profile;
    VEC_FOREACH (cost, report->costs.functions) {
        const struct function *function = &profile->functions.items[cost->function];
        if (function->kind != FUNCTION_UNKNOWN ||
            profile->modules.items[function->module].kind != MODULE_PLACEHOLDER ||
            cost->self_ns <= report->summary.ns / NOTABLE_PART)
            continue;
        const struct generator *generator = find_generator(profile);
        display_line(report->display, COLOR_YELLOW,
                     "Hint: %.0f%% of the time is in generated code; for its names, %s",
                     percent_of(cost->self_ns, report->summary.ns),
                     generator ? generator->names_cure
                               : "have the program write /tmp/perf-PID.map");
    }
}

static void print_stripped_code_hint(const struct report *report)
{
    const struct profile *profile = report->profile;
    SCOPED(free_pointer) int64_t *ns = xcalloc(profile->modules.count, sizeof *ns);
    uint32_t most = 0;
    VEC_FOREACH (cost, report->costs.functions) {
        const struct function *function = &profile->functions.items[cost->function];
        if (function->kind == FUNCTION_NAMELESS && function_is_selected(profile, function) &&
            (ns[function->module] += cost->self_ns) > ns[most])
            most = function->module;
    }
    if (profile->modules.count && ns[most] > report->summary.ns / 2)
        display_line(report->display, COLOR_YELLOW,
                     "Hint: %.0f%% of the time is in stripped code of %s; for its names, install "
                     "its debug file and record again",
                     percent_of(ns[most], report->summary.ns), profile->modules.items[most].name);
}

void print_hints(const struct report *report)
{
    if (report->summary.estimated)
        display_line(report->display, COLOR_YELLOW,
                     "Total times are estimated from call counts: a gmon.out file has no stacks");
    print_coverage(report);
    VEC_FOREACH (inlining, report->inlinings)
        print_inlining_hint(report, inlining);
    print_generated_code_hint(report);
    print_stripped_code_hint(report);
    print_counting_hints(report);
    if (report->summary.few_samples && report->summary.ns && !report_measures_waiting(report))
        display_line(report->display, COLOR_YELLOW,
                     "Hint: too few samples to trust the CPU times of functions; %s",
                     report->profile->perspective.window.is_set ? "widen the window"
                                                                : "profile a longer run");
}
