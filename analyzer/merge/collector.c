#include "analyzer/merge/collector.h"

#include "analyzer/store/store.h"
#include "base/options.h"
#include "base/parallel.h"
#include "formats/dump/dump.h"

#include <sys/param.h>

bool collector_init(struct collector *collector, const struct merge_options *options,
                    struct error *error)
{
    *collector = (struct collector){.options = options,
                                    .workers = options->workers ?: parallel_cores(),
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .resolver.catalog = &collector->catalog,
                                    .finder = {&collector->resolver, &options->search}};
    return list_inputs(&options->inputs, &collector->paths, error) &&
           gmon_sources_init(&collector->gmon_sources, options, &collector->paths,
                             &collector->resolver, error) &&
           spill_init(&collector->spill, options->store, error);
}

static void move_waits(struct observations *all, struct observations *waits)
{
    observations_clear(waits);
    VEC_FOREACH (sample, all->samples)
        if (is_waiting(sample->activity))
            observations_add_sample(waits, all, *sample);
    VEC_KEEP_IF(all->samples, sample, !is_waiting(sample->activity));
}

/* The caller holds the lock. */
static bool has_lines(const struct profile *draft, const struct observations *observations)
{
    if (!draft->lines.count)
        return false;
    VEC_FOREACH (sample, observations->samples)
        if (draft->locations.items[draft->backtraces.items[sample->backtrace].location].line_count)
            return true;
    VEC_FOREACH (call, observations->calls)
        if (draft->locations.items[draft->calls.items[call->call].from].line_count)
            return true;
    return false;
}

bool collect_thread(struct collector *collector, struct input *input, struct thread thread,
                    struct error *error)
{
    struct observations *halves[HALF_COUNT] = {&input->observations, &input->waits};
    struct registry_thread entry = {thread};
    move_waits(&input->observations, &input->waits);
    for (enum half half = 0; half < HALF_COUNT; half++) {
        if (!thread_half_count(&entry.halves[half], halves[half]) || thread.cpu_ns < 0) {
            error_set(error, "%s: damaged: no thread can have such counts", input->path);
            return error_set_cure(error, "record the profile again");
        }
        entry.halves[half].missing_binaries = input->missing_binaries;
        input->is_fatal =
            !spill_write(&collector->spill, halves[half], &entry.halves[half].where, error);
        if (input->is_fatal)
            return false;
    }
    entry.thread.profiler_ns = MAX(0, thread.profiler_ns);
    entry.thread.unsampled_ns = MAX(0, thread.unsampled_ns);
    input->filed_threads++;
    HOLD(&collector->lock);
    for (enum half half = 0; half < HALF_COUNT; half++)
        entry.halves[half].has_lines = has_lines(&collector->catalog.draft, halves[half]);
    entry.halves[RUNNING_HALF].lacks_calling_lines = input->lacks_calling_lines;
    registry_thread(&collector->registry, entry, &input->losses);
    return true;
}

static bool read_input(struct collector *collector, struct input *input, struct error *error)
{
    if (store_is_at(input->path))
        return collect_store(collector, input, error);
    if (!dump_read_file(input->path, &input->bytes, error))
        return false;
    if (dump_has_magic(input->bytes.items, input->bytes.count))
        return collect_dump(collector, input, error);
    if (store_has_magic(input->bytes.items, input->bytes.count)) {
        error_set(error, "%s: a store cannot be read from a pipe", input->path);
        return error_set_cure(error, "save the store in a file first");
    }
    if (collector->options->executable)
        return collect_gmon(collector, input, error);
    if (gmon_has_magic(input->bytes.items, input->bytes.count)) {
        error_set(error, "%s: a gmon.out file, which does not name its program", input->path);
        return error_set_cure(error, "name the program with %s FILE",
                              option_name(OPTION_EXECUTABLE));
    }
    error_set(error, "%s: %s", input->path,
              input->bytes.count ? "not a dump, a store or a gmon.out file" : "the file is empty");
    return error_set_cure(error, "name the *.gmon files of a run, or their folder");
}

struct reading {
    struct collector *collector;
    struct input *inputs;        /* by worker */
    struct error *errors;        /* by input */
    atomic_size_t first_failure; /* so that the message does not depend on who was faster */
    size_t done;
};

static void read_step(void *context, size_t index, unsigned worker)
{
    struct reading *reading = context;
    struct collector *collector = reading->collector;
    struct input *input = &reading->inputs[worker];
    if (index > reading->first_failure)
        return;
    input->index = index;
    input->missing_binaries = input->filed_threads = 0;
    input->lacks_calling_lines = false;
    input->path = collector->paths.items[index];
    bool is_read = read_input(collector, input, &reading->errors[index]);
    if (!is_read && collector->options->skip_bad && input->filed_threads)
        error_set(&reading->errors[index], "%s; its first %zu threads are whole, and were kept",
                  reading->errors[index].message, input->filed_threads);
    if (!is_read && !input->is_fatal && !collector->options->skip_bad && collector->paths.count > 1)
        error_set_cure(&reading->errors[index], "%s; or merge the other files with %s",
                       reading->errors[index].cure ?: "replace the file",
                       option_name(OPTION_SKIP_BAD));
    HOLD(&collector->lock);
    if (!is_read && (input->is_fatal || !collector->options->skip_bad))
        reading->first_failure = MIN(reading->first_failure, index);
    if (collector->options->progress)
        collector->options->progress(MERGE_READING, ++reading->done, collector->paths.count);
}

static void input_deinit(struct input *input)
{
    vec_deinit(&input->bytes);
    gmon_deinit(&input->gmon);
    vec_deinit(&input->shares);
    vec_deinit(&input->missed_places);
    observations_deinit(&input->observations);
    observations_deinit(&input->waits);
    memo_deinit(&input->memo);
    vec_deinit(&input->losses);
}

bool collect_earlier(struct collector *collector, struct error *error)
{
    SCOPED(input_deinit) struct input input = {.path = collector->options->since};
    if (!collect_store(collector, &input, error))
        return false;
    collector->earlier = collector->registry;
    collector->registry = (struct registry){0};
    registry_settle(&collector->earlier);
    return true;
}

bool collect_inputs(struct collector *collector, struct merge_result *result, struct error *error)
{
    size_t count = collector->paths.count;
    unsigned workers = collector->workers;
    SCOPED(free_pointer) struct input *inputs = xcalloc(workers, sizeof *inputs);
    SCOPED(free_pointer) struct error *errors = xcalloc(count, sizeof *errors);
    struct reading reading = {collector, inputs, errors, count};
    parallel_for(count, workers, read_step, &reading);
    for (unsigned worker = 0; worker < workers; worker++)
        input_deinit(&inputs[worker]);
    for (size_t index = 0; index < count; index++) {
        if (index == reading.first_failure) {
            *error = errors[index];
            continue;
        }
        if (errors[index].message && reading.first_failure == count)
            VEC_PUSH(result->warnings, xasprintf("left out %s", errors[index].message));
        error_deinit(&errors[index]);
    }
    VEC_FOREACH (warning, collector->gmon_sources.warnings)
        VEC_PUSH(result->warnings, xstrdup(*warning));
    return reading.first_failure == count;
}

void collector_stop_resolving(struct collector *collector)
{
    gmon_sources_deinit(&collector->gmon_sources);
    resolver_deinit(&collector->resolver);
}

void collector_deinit(struct collector *collector)
{
    paths_deinit(&collector->paths);
    spill_deinit(&collector->spill);
    collector_stop_resolving(collector);
    catalog_deinit(&collector->catalog);
    registry_deinit(&collector->registry);
    registry_deinit(&collector->earlier);
    finder_deinit(&collector->finder);
    vec_deinit(&collector->troubled);
}
