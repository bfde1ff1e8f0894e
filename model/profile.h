/* The model in the middle: merge builds it, the store keeps it, reports and exports format it.
 *
 * A profile is the catalog of what exists: who ran, and which code. observations.h has what was
 * seen of each thread, and costs.h what follows from that. An id is an index into the profile's
 * vector of that kind, and is one less than the id in the store. Strings belong to the profile.
 * Times are nanoseconds, so that sums are exact. */
#pragma once

#include "base/intern.h"
#include "model/loss.h"
#include "model/origin.h"
#include "model/perspective.h"
#include "model/sampler.h"
#include "model/selection.h"
#include "model/uid.h"

#define NO_RANK (-1)
#define UNKNOWN_TIME (-1)
#define SECONDS(ns) ((double)(ns) / 1e9)

struct run {
    struct uid uid;
    int64_t started_ns; /* since the epoch */
    const char *command;
    /* What `record` saw of its command. */
    bool has_outcome;
    int exit_status;
    int64_t wall_ns, observed_cpu_ns; /* 0 if unknown */
};

/* No dump of it has been met. Such runs come last. */
static inline bool run_has_only_outcome(const struct run *run)
{
    return run->has_outcome && run->started_ns == INT64_MAX;
}

/* What a process's figures came from. Stores hold these numbers. */
enum provenance {
    FROM_DUMP,
    FROM_GMON_FILE,   /* it has no stacks, so its total times are estimated */
    FROM_FIRST_DUMP,  /* format 1 knows CPU time only, and not when it was spent */
    FROM_FIRST_STORE, /* nor does it know the lines that call */
    PROVENANCE_COUNT
};

struct process {
    struct uid uid, parent_uid;
    uint32_t run, parent; /* parent is NO_ID if the store lacks it */
    int64_t pid;          /* 0 if unknown */
    int64_t rank;
    const char *host, *executable, *command;
    int64_t started_ns;
    int64_t cpu_ns; /* the sum of its threads */
    int64_t tick_ns;
    int64_t clock_cpu_ns, children_cpu_ns; /* the kernel's readings, from which losses follow */
    int64_t teardown_ns; /* the most that the kernel should take to free its memory */
    enum provenance provenance;
    const char *module_marks; /* for later merges: see analyzer/merge/module_marks.h */
};

static inline bool process_is_estimated(const struct process *process)
{
    return process->provenance == FROM_GMON_FILE;
}

struct thread {
    uint32_t process;
    uint32_t start_function; /* NO_ID if unknown */
    uint64_t serial;
    int64_t tid; /* 0 if unknown */
    const char *name;
    int64_t started_ns, cpu_ns, wall_ns;
    int64_t system_ns;                 /* the kernel's part of cpu_ns, or UNKNOWN_TIME */
    int64_t runnable_ns;               /* spent waiting for a core, or UNKNOWN_TIME */
    int64_t profiler_ns, unsampled_ns; /* parts of cpu_ns that were measured rather than sampled */
    int64_t ending_ns; /* the part of unsampled_ns that merge took from the process's clock */
    uint64_t samples;  /* on the CPU */
    uint64_t calls;
    enum sampler_kind sampler;
    /* Where it covers only the time between two snapshots: how far it had come at each. Otherwise
     * both are 0. analyzer/merge/intervals.h explains them. */
    uint64_t since_mark, until_mark;
};

struct loss {
    uint32_t process;
    uint32_t thread; /* NO_ID for a loss that merge works out for the whole process */
    enum loss_kind kind;
    uint64_t count;
};

/* Stores hold these numbers. */
enum module_kind {
    MODULE_FILE,
    MODULE_KERNEL,      /* the vDSO */
    MODULE_PLACEHOLDER, /* holds a row that is not code, or code that is in no file */
    MODULE_KIND_COUNT
};

struct module {
    const char *name, *path, *build_id; /* build_id is "" if it has none */
    enum module_kind kind;
    enum module_origin origin;
    /* What a gmon.out file for it must look like; pointer_size is 0 if the binary was missing. */
    unsigned pointer_size;
    bool big_endian;
    uint64_t outside_caller; /* the address that stands for callers in other modules */
    int64_t modified_ns;     /* of the binary; 0 if unknown */
    /* Zero unless `record --count` chose it: its functions, and those whose calls were counted. */
    uint32_t function_count, counted_count;
};

struct source_file {
    const char *path;
};

/* Stores hold these numbers. */
enum function_kind {
    FUNCTION_COMPILED,
    FUNCTION_INLINED,
    FUNCTION_NAMELESS, /* stripped, but its bounds are known */
    /* The rest are placeholders. */
    FUNCTION_UNKNOWN, /* all of a module's code that belongs to no function */
    FUNCTION_PROFILER,
    FUNCTION_UNSAMPLED,
    FUNCTION_PAUSED,
    FUNCTION_WAIT,      /* ends a waiting stack, under a measure that has those */
    FUNCTION_ESTIMATED, /* begins a stack that was worked out from call counts */
    FUNCTION_KIND_COUNT
};

struct function {
    const char *name, *symbol; /* demangled and raw */
    uint32_t module;
    uint32_t file, line; /* of its definition; NO_ID and 0 without debug information */
    uint64_t address, size;
    enum function_kind kind;
    const char *aliases; /* other names that select it, one a line; null if there are none */
    bool is_counted;     /* a call of it would have been counted */
};

static inline bool function_is_placeholder(const struct function *function)
{
    return function->kind >= FUNCTION_UNKNOWN;
}

/* Such as "[unknown]"; null for a kind whose functions have names of their own. */
const char *placeholder_name(enum function_kind kind);

/* Such as "[wait: lock]". The caller frees it. */
char *wait_function_name(enum activity activity);

/* A source line, as compiled into one function. */
struct code_line {
    uint32_t function;
    uint32_t file, number; /* NO_ID and 0 where only `inlined` is known */
    uint32_t inlined;      /* the inlined function that the line belongs to, or NO_ID */
};

/* Stores hold these numbers. */
enum location_kind {
    LOCATION_INSTRUCTION, /* where a thread stood */
    LOCATION_CALL,        /* the last byte of a call, whose target can be read */
    LOCATION_JUMP,        /* inside a tail call */
    LOCATION_FUNCTION,    /* the function as a whole; it has no lines */
    LOCATION_KIND_COUNT
};

/* An address, with all that is known of it. The function gives the module. */
struct location {
    uint64_t address; /* as the module was linked; 0 if unknown */
    uint32_t function;
    enum location_kind kind;
    /* A slice of profile.location_lines: the line in the function itself, then that in each inlined
     * function from the outside in. */
    uint32_t first_line, line_count;
};

/* A location, and how a thread came there. Backtraces form a tree. */
struct backtrace {
    uint32_t caller; /* a lower id, or NO_ID */
    uint32_t location;
    uint32_t activities; /* a bit for each that a sampled stack ends in here */
};

/* What a counter counts. */
struct call {
    uint32_t from, to; /* locations */
};

struct arc {
    uint32_t caller, callee;
    bool tail; /* some of its calls were jumps, given back to the function that made them */
};

/* The part of an arc that one line makes. */
struct call_site {
    uint32_t arc;
    uint32_t line; /* NO_ID if unknown */
};

struct profile {
    VEC(struct run) runs;
    VEC(struct process) processes; /* by run, rank, then start */
    VEC(struct thread) threads;    /* by process, then start */
    VEC(struct loss) losses;

    VEC(struct module) modules;
    VEC(struct source_file) files;
    /* By module, then address; and then those that the perspective adds. */
    VEC(struct function) functions;
    VEC(struct function) inlined_functions;
    VEC(struct code_line) lines; /* by function, file, then number */
    VEC(struct location) locations;
    id_vec location_lines;
    VEC(struct backtrace) backtraces;
    VEC(struct call) calls;
    string_vec objects; /* the locks and files that threads waited for */

    /* The rest depends on the perspective. */
    struct perspective perspective;
    uint32_t first_inlined_function;         /* where `functions` repeats inlined_functions */
    uint32_t wait_functions[ACTIVITY_COUNT]; /* where the measure has waiting */
    VEC(struct arc) arcs;                    /* by caller, then callee */
    VEC(struct call_site) call_sites;        /* by arc, then line */
    struct selection selection;              /* the one that outputs go by */

    struct arena strings;
};

/* Starts as {0}. */
void profile_deinit(struct profile *profile);

/* Once, on a profile that has its functions, and its inlined ones if the perspective needs them. */
void profile_set_perspective(struct profile *profile, struct perspective perspective);
/* Takes the selection over, and gives it the losses of its threads. */
void profile_select(struct profile *profile, struct selection *selection);
/* Appends a function of that kind in a module of its own, and returns it. */
uint32_t profile_add_placeholder(struct profile *profile, enum function_kind kind,
                                 const char *name);
/* Appends a location that stands for the whole function, and returns it. */
uint32_t profile_add_function_location(struct profile *profile, uint32_t function);

static inline const struct process *process_of_thread(const struct profile *profile, uint32_t id)
{
    return &profile->processes.items[profile->threads.items[id].process];
}

static inline bool selects_process(const struct profile *profile, uint32_t id)
{
    return choice_has(&profile->selection.processes, id);
}

static inline bool selects_thread(const struct profile *profile, uint32_t id)
{
    return choice_has(&profile->selection.threads, id);
}

static inline bool selects_module(const struct profile *profile, uint32_t id)
{
    return choice_has(&profile->selection.modules, id);
}

static inline bool selects_function(const struct profile *profile, uint32_t id)
{
    return choice_has(&profile->selection.functions, id);
}

static inline bool process_is_selected(const struct profile *profile, const struct process *process)
{
    return selects_process(profile, process - profile->processes.items);
}

static inline bool thread_is_selected(const struct profile *profile, const struct thread *thread)
{
    return selects_thread(profile, thread - profile->threads.items);
}

static inline bool function_is_selected(const struct profile *profile,
                                        const struct function *function)
{
    return selects_function(profile, function - profile->functions.items);
}

static inline bool all_threads_selected(const struct profile *profile)
{
    return !profile->selection.threads.dropped_count;
}

static inline bool all_functions_selected(const struct profile *profile)
{
    return !profile->selection.functions.dropped_count;
}

static inline bool loss_is_selected(const struct profile *profile, const struct loss *loss)
{
    return loss->count && selects_process(profile, loss->process) &&
           (loss->thread == NO_ID || selects_thread(profile, loss->thread));
}

static inline const uint32_t *location_lines(const struct profile *profile,
                                             const struct location *location)
{
    return location->line_count ? profile->location_lines.items + location->first_line : NULL;
}

/* The function that the perspective charges for a line. */
static inline uint32_t line_function(const struct profile *profile, uint32_t id)
{
    const struct code_line *line = &profile->lines.items[id];
    return profile->perspective.splits_inlined && line->inlined != NO_ID
               ? profile->first_inlined_function + line->inlined
               : line->function;
}

/* The name of the inlined function that a line belongs to, or null. */
static inline const char *line_inlined_name(const struct profile *profile,
                                            const struct code_line *line)
{
    return line->inlined == NO_ID ? NULL : profile->inlined_functions.items[line->inlined].name;
}

/* False if a selected process comes from a store of format 1, whose stacks have a line only at
 * their ends. The total time of a line or of an inlined function is then unknown. */
bool knows_calling_lines(const struct profile *profile);

/* By its clocks. What they do not tell apart counts as user time, or as blocked. */
int64_t thread_activity_ns(const struct thread *thread, unsigned activities);

static inline int64_t thread_measured_ns(const struct thread *thread, enum measure measure)
{
    return thread_activity_ns(thread, measures[measure].activities);
}
