/* Finds the call instruction behind an arc.
 *
 * glibc keeps the return address rounded down to a window of two pointers, which may begin in the
 * function before the caller and may hold several calls. Other writers keep the exact return
 * address, the call's own address, or the start of the caller or of its line; most of those give
 * the callee's entry as the self-pc, which glibc never does. */
#include "analyzer/gmon/internal.h"
#include "analyzer/symbols/imports.h"
#include "analyzer/symbols/tail_calls.h"

/* How well a call explains an arc. */
enum fit {
    FIT_NONE,
    FIT_OTHER_TARGET,
    FIT_POSSIBLE_TAIL_CALL,
    FIT_COMPUTED,
    FIT_TAIL_CALL,
    FIT_DIRECT
};

const char *gmon_target_name(const struct gmon_matcher *matcher, const struct branch *call)
{
    if (call->form == BRANCH_SLOT) {
        const struct import *import = binary_import_at(matcher->binary, call->target);
        return import ? import->name : NULL;
    }
    const struct symbol *target =
        call->form == BRANCH_DIRECT ? binary_symbol_at(matcher->binary, call->target) : NULL;
    return target ? target->name : NULL;
}

/* Decodes each function once, however many arcs leave it. */
static struct call_slice calls_of(struct gmon_matcher *matcher, size_t function)
{
    VEC_RESIZE(matcher->slices, matcher->functions.count);
    struct call_slice *slice = &matcher->slices.items[function];
    if (slice->is_known)
        return *slice;
    branch_vec *calls = &matcher->calls;
    size_t first = calls->count, kept = first;
    binary_branches(matcher->binary, matcher->functions.items[function], calls);
    for (size_t at = first; at < calls->count; at++)
        if (calls->items[at].is_call)
            calls->items[kept++] = calls->items[at];
    calls->count = kept;
    return *slice = (struct call_slice){first, kept - first, true};
}

static size_t first_ending_from(const branch_vec *calls, struct call_slice slice, uint64_t address)
{
    size_t low = slice.first, high = low + slice.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (calls->items[middle].end < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Arcs mostly come by rising from-pc, so the search starts where the last one ended. */
static size_t first_function_past(struct gmon_matcher *matcher, uint64_t address)
{
    const struct code_range *functions = matcher->functions.items;
    size_t from = matcher->last_found;
    if (from && functions[from - 1].end > address)
        from = 0;
    return matcher->last_found =
               first_range_past(functions, matcher->functions.count, from, address);
}

/* Replaces the candidates with the calls that return into [start, end). */
static void find_candidates(struct gmon_matcher *matcher, uint64_t start, uint64_t end)
{
    const struct code_range *functions = matcher->functions.items;
    size_t count = matcher->functions.count;
    matcher->candidates.count = 0;
    for (size_t function = first_function_past(matcher, start - 1);
         function < count && functions[function].start < end; function++) {
        struct call_slice slice = calls_of(matcher, function);
        const branch_vec *calls = &matcher->calls;
        for (size_t i = first_ending_from(calls, slice, start);
             i < slice.first + slice.count && calls->items[i].end < end; i++)
            VEC_PUSH(matcher->candidates, calls->items[i]);
    }
}

static bool is_stub_of(const char *name, const struct symbol *callee)
{
    size_t length = strcspn(name, "@");
    return !strncmp(name, callee->name, length) && !callee->name[length];
}

static enum fit fit_of(const struct gmon_matcher *matcher, const struct branch *call,
                       const struct symbol *callee)
{
    if (callee && call->form == BRANCH_DIRECT && call->target - callee->address < callee->size)
        return FIT_DIRECT;
    const char *name = gmon_target_name(matcher, call);
    if (!name)
        return FIT_COMPUTED;
    if (is_profiler_symbol(name))
        return FIT_NONE;
    if (!callee)
        return FIT_OTHER_TARGET;
    bool is_imported = call->form == BRANCH_SLOT || strchr(name, '@');
    return is_imported && is_stub_of(name, callee) ? FIT_DIRECT : FIT_OTHER_TARGET;
}

static enum fit fit_by_tail_calls(struct gmon_matcher *matcher, const struct branch *call,
                                  const struct symbol *callee)
{
    struct tail_calls query = {matcher->binary, call->end, matcher->binary, callee};
    tail_calls_find(&query);
    vec_deinit(&query.steps);
    if (query.route == TAIL_NO_ROUTE)
        return FIT_OTHER_TARGET;
    return query.route == TAIL_KNOWN_ROUTE ? FIT_TAIL_CALL : FIT_POSSIBLE_TAIL_CALL;
}

static const struct symbol *function_entered_at(const struct gmon_matcher *matcher,
                                                uint64_t address)
{
    const struct symbol *symbol = binary_symbol_at(matcher->binary, address);
    return symbol && symbol->address == address ? symbol : NULL;
}

static const struct branch *best_candidate(struct gmon_matcher *matcher, uint64_t from,
                                           const struct symbol *callee)
{
    VEC_FOREACH (call, matcher->candidates)
        if (fit_of(matcher, call, callee) == FIT_DIRECT)
            return call;
    /* Only a sure call takes an arc away from a function whose very entry it names. */
    const struct symbol *named = function_entered_at(matcher, from);
    const struct branch *best = NULL;
    enum fit best_fit = FIT_NONE;
    VEC_FOREACH (call, matcher->candidates) {
        enum fit fit = fit_of(matcher, call, callee);
        if (named && call->address - named->address >= named->size)
            continue;
        if (fit == FIT_OTHER_TARGET && matcher->candidates.count > 1)
            fit = fit_by_tail_calls(matcher, call, callee);
        if (fit > best_fit) {
            best = call;
            best_fit = fit;
        }
    }
    return best;
}

static bool calls_directly(struct gmon_matcher *matcher, const struct symbol *caller,
                           const struct symbol *callee)
{
    struct call_slice slice = calls_of(matcher, caller - matcher->info->symbols.items);
    for (size_t i = slice.first; i < slice.first + slice.count; i++)
        if (fit_of(matcher, &matcher->calls.items[i], callee) == FIT_DIRECT)
            return true;
    return false;
}

static const struct branch *find_exact_call(struct gmon_matcher *matcher, uint64_t from,
                                            const struct symbol *callee)
{
    enum { LONGEST_CALL = 16 };
    find_candidates(matcher, from, from + LONGEST_CALL);
    const struct branch *returning = NULL;
    VEC_FOREACH (call, matcher->candidates) {
        if (call->address > from || fit_of(matcher, call, callee) != FIT_DIRECT)
            continue;
        if (call->end != from)
            return call;
        returning = call;
    }
    /* One function's last call returns to the entry of the next. */
    const struct symbol *named = returning ? function_entered_at(matcher, from) : NULL;
    return named && calls_directly(matcher, named, callee) ? NULL : returning;
}

/* Where no call was found: the from-pc, unless that is padding beside a function. */
static uint64_t nearest_code(struct gmon_matcher *matcher, uint64_t from, unsigned window)
{
    const struct code_range *functions = matcher->functions.items;
    size_t next = first_function_past(matcher, from);
    bool has_next = next < matcher->functions.count;
    if (has_next && functions[next].start <= from)
        return from;
    if (next && functions[next - 1].end == from)
        return from - 1;
    return has_next && functions[next].start - from < window ? functions[next].start : from;
}

/* Whether the self-pc is one that glibc's mcount cannot have recorded. */
static bool is_from_other_writer(const struct gmon_matcher *matcher, const struct symbol *callee,
                                 uint64_t self)
{
    return callee && (callee->address == self ||
                      (!matcher->info->calls_mcount &&
                       !binary_call_before(matcher->binary, self, &(struct branch){0})));
}

struct gmon_call_site gmon_find_call_site(struct gmon_matcher *matcher, struct gmon_arc arc)
{
    if (!arc.from)
        return (struct gmon_call_site){0};
    const struct symbol *callee = binary_symbol_at(matcher->binary, arc.self);
    bool is_exact = is_from_other_writer(matcher, callee, arc.self);
    /* The window counts from the histogram's start, which is a multiple of 4. */
    unsigned window = is_exact || arc.from % 4 ? 1 : gmon_window(matcher);
    const struct branch *call;
    if (is_exact) {
        call = find_exact_call(matcher, arc.from, callee);
    } else {
        find_candidates(matcher, arc.from, arc.from + window);
        call = best_candidate(matcher, arc.from, callee);
    }
    if (call)
        return (struct gmon_call_site){call->address, call->end};
    return (struct gmon_call_site){nearest_code(matcher, arc.from, window)};
}

bool gmon_may_call(struct gmon_matcher *matcher, struct code_range range)
{
    matcher->candidates.count = 0;
    binary_branches(matcher->binary, range, &matcher->candidates);
    VEC_FOREACH (branch, matcher->candidates)
        if (branch->is_call && fit_of(matcher, branch, NULL) != FIT_NONE)
            return true;
    return false;
}
