/* A gmon.out file is a run, a process and a thread of its own: it tells nothing else. Only the
 * files that Cygwin's `profiler` names after one pid share a run and a process. */
#include "analyzer/merge/collector.h"

#include "analyzer/gmon/file_name.h"
#include "analyzer/gmon/late_start.h"
#include "analyzer/gmon/threads.h"
#include "base/options.h"

#include <math.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { INSTRUCTION_BYTES = 4, MOST_PIECES = 64, MIXER = 1000003 };

/* Two files with equal bytes are two runs, while one file named twice is one. Nodes of a cluster
 * can give different files one path, size and time, so what they counted is mixed in. */
static struct uid identify(const char *path, int64_t modified_ns, const struct input *input)
{
    uint64_t words[] = {hash_bytes(path, strlen(path)) + input->bytes.count, modified_ns};
    VEC_FOREACH (arc, input->gmon.arcs)
        words[0] = words[0] * MIXER + arc->count;
    VEC_FOREACH (sample, input->observations.samples)
        words[0] += sample->count; /* only their sum is the same under any symbol table */
    struct uid uid;
    memcpy(&uid, words, sizeof uid);
    return uid;
}

static struct gmon_module *module_of(const struct collector *collector, const struct input *input)
{
    const struct gmon_sources *sources = &collector->gmon_sources;
    return &sources->modules.items[sources->inputs.items[input->index].module];
}

/* Turns the process of one file into that of all the files of its pid, among which the file is then
 * told apart by its thread's serial. Returns the module of its executable. */
static uint32_t join_siblings(const struct gmon_sources *sources, const struct input *input,
                              struct process *process, struct thread *thread)
{
    uint32_t id = sources->inputs.items[input->index].process;
    if (id == NO_ID)
        return 0;
    thread->serial = hash_bytes(&process->uid, sizeof process->uid) >> 1;
    process->command = intern_key(&sources->stems, id);
    process->started_ns = sources->processes.items[id].started_ns;
    uint64_t words[] = {hash_bytes(process->command, strlen(process->command)), process->pid};
    memcpy(&process->uid, words, sizeof process->uid);
    return sources->processes.items[id].executable;
}

static struct thread enrol(struct collector *collector, const struct input *input)
{
    struct stat status = {0};
    stat(input->path, &status);
    int64_t modified_ns = file_modified_ns(&status);
    SCOPED(free_pointer) char *path = lrealpath(input->path);
    const char *name = lbasename(input->path);
    struct process process = {
        .uid = identify(path, modified_ns, input),
        .pid = gmon_parse_file_name(name).pid,
        .rank = NO_RANK,
        .command = path,
        .started_ns = modified_ns,
        .tick_ns =
            input->gmon.histograms.count ? 1000000000 / input->gmon.histograms.items->rate : 0,
        .provenance = FROM_GMON_FILE,
    };
    struct thread thread = {.start_function = NO_ID,
                            .name = name,
                            .started_ns = modified_ns,
                            .system_ns = UNKNOWN_TIME,
                            .runnable_ns = UNKNOWN_TIME,
                            .sampler = SAMPLER_HISTOGRAM};
    const struct gmon_sources *sources = &collector->gmon_sources;
    uint32_t executable =
        sources->modules.items[join_siblings(sources, input, &process, &thread)].id;
    HOLD(&collector->lock);
    uint32_t module = collector->resolver.modules.items[executable].id;
    process.executable = collector->catalog.draft.modules.items[module].path;
    process.run = registry_run(&collector->registry,
                               (struct run){process.uid, process.started_ns, process.command});
    thread.process = registry_process(&collector->registry, process);
    return thread;
}

static struct call_ends find_ends(const struct gmon_module *module, struct gmon_arc arc)
{
    struct gmon_call_site site = gmon_find_call_site(module->matcher, arc);
    struct place from = {site.return_address ? site.return_address - 1 : site.address,
                         arc.from ? module->id : NO_ID};
    return (struct call_ends){{from, site.return_address ? LOCATION_CALL : LOCATION_INSTRUCTION},
                              {arc.self, module->id}};
}

static void arc_key(const struct memo_miss *miss, uint64_t key[2])
{
    const struct gmon_arc *arc = miss->question;
    key[0] = arc->from;
    key[1] = arc->self;
}

/* Until the new arcs are resolved, a call's id is that of its arc. */
static void resolve_arcs(struct collector *collector, struct input *input)
{
    HOLD(&collector->lock);
    struct gmon_module *module = module_of(collector, input);
    struct call_count *calls = input->observations.calls.items;
    const memo_miss_vec *misses = &input->memo.calls;
    SCOPED(vec_deinit) VEC(struct call_ends) found = {0};
    VEC_FOREACH (miss, *misses) {
        uint64_t key[2];
        if (misses->items + misses->count - miss > INTERN_LOOKAHEAD) {
            arc_key(miss + INTERN_LOOKAHEAD, key);
            intern_prefetch(&module->arc_keys, key, sizeof key);
        }
        arc_key(miss, key);
        calls[miss->index].call = intern_add(&module->arc_keys, key, sizeof key);
        if (calls[miss->index].call == module->calls.count + found.count)
            VEC_PUSH(found, find_ends(module, *(const struct gmon_arc *)miss->question));
    }
    size_t known = module->calls.count;
    VEC_RESIZE(module->calls, known + found.count);
    if (found.count)
        resolve_calls(&collector->resolver, found.items, found.count, module->calls.items + known);
    VEC_FOREACH (miss, *misses)
        calls[miss->index].call =
            memo_keep(&input->memo, miss, module->calls.items[calls[miss->index].call]);
}

/* A gmon.out file's keys in the memo are shorter than any dump's, and differ in size by kind. */
static void add_arcs(struct collector *collector, struct input *input)
{
    const struct gmon_module *module = module_of(collector, input);
    struct observations *observations = &input->observations;
    struct memo *memo = &input->memo;
    VEC_FOREACH (arc, input->gmon.arcs) {
        uint64_t key[] = {arc->from, arc->self, module->id};
        if (arc->count)
            VEC_PUSH(observations->calls, {memo_recall(memo, key, sizeof key, &memo->calls,
                                                       observations->calls.count, arc),
                                           arc->count});
    }
    resolve_arcs(collector, input);
}

/* A bin wider than an instruction may hold several lines, which share it by their bytes. */
static void add_pieces(struct collector *collector, struct input *input,
                       const struct gmon_share *share, uint64_t samples, int64_t ns)
{
    struct memo *memo = &input->memo;
    uint64_t pieces = MAX(1, MIN(share->size / INSTRUCTION_BYTES, MOST_PIECES));
    for (uint64_t piece = 0; piece < pieces; piece++) {
        struct place place = {share->address + piece * share->size / pieces,
                              module_of(collector, input)->id};
        uint32_t backtrace = memo_recall(memo, &place, sizeof place, &memo->samples,
                                         input->observations.samples.count, NULL);
        if (backtrace == NO_ID)
            VEC_PUSH(input->missed_places, place);
        VEC_PUSH(input->observations.samples,
                 {backtrace, ACTIVITY_USER, NO_ID, .count = piece ? 0 : samples,
                  .weight_ns = ns / pieces + (piece < ns % pieces)});
    }
}

static void resolve_pieces(struct collector *collector, struct input *input)
{
    HOLD(&collector->lock);
    const struct place *places = input->missed_places.items;
    for (size_t i = 0; i < input->missed_places.count; i++) {
        const struct memo_miss *miss = &input->memo.samples.items[i];
        if (i + INTERN_LOOKAHEAD < input->missed_places.count)
            resolver_expect(&collector->resolver, places[i + INTERN_LOOKAHEAD]);
        input->observations.samples.items[miss->index].backtrace =
            memo_keep(&input->memo, miss,
                      resolve_backtrace(&collector->resolver,
                                        &(struct call_place){places[i], LOCATION_INSTRUCTION}, 1));
    }
    input->missed_places.count = 0;
}

/* Shares of a bin are fractions. Rounding their running sums keeps the file's totals whole. */
struct running_sums {
    double samples, ns;
};

static void add_shares(struct collector *collector, struct input *input, uint32_t rate,
                       struct running_sums *sums)
{
    VEC_FOREACH (share, input->shares) {
        struct running_sums before = *sums;
        sums->samples += share->samples;
        sums->ns += share->samples * 1e9 / rate;
        add_pieces(collector, input, share, llrint(sums->samples) - llrint(before.samples),
                   llrint(sums->ns) - llrint(before.ns));
    }
}

static bool check_histograms(const struct input *input, struct error *error)
{
    VEC_FOREACH (histogram, input->gmon.histograms) {
        if (histogram->unit.letter != GMON_SECONDS.letter) {
            error_set(error, "%s: its histogram counts %s, and a store holds seconds", input->path,
                      histogram->unit.name);
            return error_set_cure(error, "read it with 'mtgprof gprof'");
        }
    }
    return true;
}

static bool read_gmon(const struct collector *collector, struct input *input, struct error *error)
{
    const struct gmon_matcher *matcher = module_of(collector, input)->matcher;
    if (matcher)
        return gmon_read_checked(matcher, &input->gmon, input->path, &input->bytes, GMON_ANY,
                                 error);
    const struct binary *executable = collector->gmon_sources.modules.items[0].binary;
    bool is_read = gmon_parse(&input->gmon, input->path, input->bytes.items, input->bytes.count,
                              gmon_target_of(binary_info(executable)), GMON_ANY, error);
    if (!is_read || !input->gmon.arcs.count)
        return is_read;
    error_set(error, "%s: it counts calls in a module that was not found", input->path);
    return error_set_cure(error, "name the module's folder with %s",
                          option_name(OPTION_SEARCH_PATH));
}

static void share_out(const struct gmon_module *module, const struct gmon_histogram *histogram,
                      gmon_share_vec *shares)
{
    if (module->matcher) {
        gmon_share_out(module->matcher, histogram, NULL, 0, shares);
        return;
    }
    shares->count = 0;
    for (struct gmon_bin bin = {0}; gmon_next_bin(histogram, &bin);)
        VEC_PUSH(*shares, {NO_ID, bin.start, (double)bin.count});
}

bool collect_gmon(struct collector *collector, struct input *input, struct error *error)
{
    if (!read_gmon(collector, input, error) || !check_histograms(input, error))
        return false;
    const struct gmon_module *module = module_of(collector, input);
    observations_clear(&input->observations);
    input->losses.count = 0;
    if (module->starts_threads && gmon_is_from_mcount(module->binary, &input->gmon))
        VEC_PUSH(input->losses, {.kind = LOSS_THREADED_GMON, .count = 1});
    if (module->binary && gmon_function_left_out(module->binary, &input->gmon))
        VEC_PUSH(input->losses, {.kind = LOSS_LATE_GMON, .count = 1});
    memo_begin_thread(&input->memo);
    add_arcs(collector, input);
    struct running_sums sums = {0};
    VEC_FOREACH (histogram, input->gmon.histograms) {
        share_out(module, histogram, &input->shares);
        add_shares(collector, input, histogram->rate, &sums);
    }
    resolve_pieces(collector, input);
    struct thread thread = enrol(collector, input);
    thread.cpu_ns = llrint(sums.ns);
    return collect_thread(collector, input, thread, error);
}
