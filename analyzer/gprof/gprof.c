/* The order of the steps, and which of them a request needs. */
#include "analyzer/gprof/job.h"
#include "analyzer/store/store.h"
#include "base/parallel.h"

/* For a profile with no histogram, whose times are all zero. */
enum { DEFAULT_RATE = 100 };

enum { REPORTS_OF_RECORDS = GPROF_FILE_INFO | GPROF_SUM };

static bool lacks(const struct gprof_job *job, const char *what, const char *cure,
                  struct error *error)
{
    const string_vec *profiles = &job->request->profiles;
    error_set(error, "%s%s: no %s", profiles->items[0], profiles->count > 1 ? " and the rest" : "",
              what);
    return error_set_cure(error, "%s", cure);
}

static bool choose_reports(struct gprof_job *job, struct error *error)
{
    unsigned possible =
        (job->tables->has_samples ? GPROF_FLAT : 0) | (job->tables->has_arcs ? GPROF_GRAPH : 0);
    unsigned reports = job->result->reports =
        job->request->reports ?: (possible ?: GPROF_COUNTS) & ~job->request->mentioned_reports;
    if (reports & ~possible & GPROF_FLAT)
        return lacks(job, "histogram for a flat profile", "ask for -q or -C instead", error);
    if (reports & ~possible & GPROF_GRAPH)
        return lacks(job, "call-graph data", "compile the program with -pg, or ask for -p", error);
    return true;
}

static bool needs_all_lines(const struct gprof_job *job)
{
    return job->result->reports & (GPROF_COUNTS | GPROF_SOURCE) || job->tables->layout.by_line ||
           job->request->inline_file_names || rules_need_lines(job->request);
}

static bool attribute_classic(struct gprof_job *job, struct error *error)
{
    make_entries(job);
    if (needs_all_lines(job))
        VEC_FOREACH (entry, job->tables->entries)
            locate_entry(job, entry);
    if (job->result->reports & GPROF_SOURCE)
        rank_entries(job);
    if (!rules_init(&job->rules, job->request, job->result, error))
        return false;
    attribute_samples(job);
    attribute_calls(job);
    if (job->tables->layout.by_line)
        attribute_blocks(job);
    if (job->request->static_calls)
        add_static_calls(job);
    return true;
}

static bool read_classic(struct gprof_job *job, struct error *error)
{
    const struct gprof_request *request = job->request;
    job->result->binary = binary_open(request->executable, NULL, error);
    if (!job->result->binary)
        return false;
    job->classic = classic_open(job->result->binary);
    if ((request->symbol_list && !read_symbol_list(job, error)) || !sum_profiles(job, error) ||
        !choose_reports(job, error))
        return false;
    if (job->sum.blocks.count && !job->tables->layout.by_line)
        JOB_WARN(job, "ignoring basic-block counts; -l shows them");
    unsigned reports = job->result->reports;
    if ((reports & ~REPORTS_OF_RECORDS || request->symspecs.count) &&
        !attribute_classic(job, error))
        return false;
    return !(reports & GPROF_SUM) || write_sum(job, error);
}

static bool read_recorded(struct gprof_job *job, struct error *error)
{
    const struct gprof_request *request = job->request;
    if (request->reports & REPORTS_OF_RECORDS) {
        error_set(error, "-i and -s are for gmon.out files, not for dumps and stores");
        return error_set_cure(error, "'mtgprof merge' sums those, 'mtgprof report' describes them, "
                                     "and 'mtgprof export --format gmon' converts them");
    }
    if (request->no_static || request->only_functions || request->static_calls ||
        request->symbol_list)
        JOB_WARN(job, "-a, -c, -D and -S have no effect on dumps and stores");
    job->tables->has_samples = job->tables->has_arcs = true;
    if (!load_recorded(job, error) || !choose_reports(job, error))
        return false;
    make_recorded_entries(job);
    if (!rules_init(&job->rules, request, job->result, error))
        return false;
    attribute_recorded(job);
    return true;
}

static void apply_rules(struct gprof_job *job)
{
    for (uint32_t id = 0; id < job->tables->first_cycle; id++) {
        struct gprof_entry *entry = &job->tables->entries.items[id];
        entry->in_flat = rules_select(&job->rules, FILTER_FLAT, id);
        entry->in_counts = rules_select(&job->rules, FILTER_COUNTS, id);
        entry->in_source = rules_select(&job->rules, FILTER_SOURCE, id);
    }
    choose_graph_entries(job->tables, &job->rules);
}

/* The index tells local functions apart by their files. */
static void locate_local_functions(struct gprof_job *job)
{
    if (!(job->result->reports & GPROF_GRAPH) || job->tables->layout.traditional ||
        needs_all_lines(job))
        return;
    VEC_FOREACH (entry, job->tables->entries)
        if (entry->is_local && is_in_index(job->tables, entry))
            locate_entry(job, entry);
}

/* Reading debug information takes as long as the rest, and touches other fields. */
static void list_tables_step(void *context, size_t step, unsigned worker)
{
    (void)worker;
    struct gprof_job *job = context;
    if (step == 0) {
        locate_local_functions(job);
    } else {
        list_rows(job->tables, job->result->reports);
        sort_links(job->tables);
        label_entries(job);
    }
}

static bool list_reports(struct gprof_job *job, struct error *error)
{
    unsigned reports = job->result->reports;
    find_times(job);
    link_entries(job->tables);
    apply_rules(job);
    if (reports & (GPROF_FLAT | GPROF_GRAPH))
        parallel_for(2, job->tables->entries.count < ENTRIES_FOR_A_THREAD ? 1 : parallel_cores(),
                     list_tables_step, job);
    if (reports & GPROF_COUNTS)
        list_counts(job->tables);
    if (reports & GPROF_SOURCE)
        list_sources(job);
    if (reports & GPROF_FUNCTION_ORDER)
        order_functions(job);
    return !(reports & GPROF_FILE_ORDER) || order_files(job, error);
}

bool gprof_analyze(const struct gprof_request *request, struct gprof_result *result,
                   struct error *error)
{
    result->tables = (struct gprof_tables){request->layout, DEFAULT_RATE, GMON_SECONDS};
    SCOPED(job_deinit) struct gprof_job job = {request, result, &result->tables};
    bool is_recorded = false;
    VEC_FOREACH (path, request->profiles)
        is_recorded = is_recorded || gprof_is_recorded(*path);
    if (!(is_recorded ? read_recorded : read_classic)(&job, error))
        return false;
    job_release_inputs(&job);
    return !(result->reports & ~REPORTS_OF_RECORDS) || list_reports(&job, error);
}

void gprof_result_deinit(struct gprof_result *result)
{
    gprof_tables_deinit(&result->tables);
    vec_deinit(&result->files);
    VEC_FOREACH (source, result->sources)
        vec_deinit(&source->lines);
    vec_deinit(&result->sources);
    vec_deinit(&result->link_order);
    VEC_FOREACH (warning, result->warnings)
        free(*warning);
    vec_deinit(&result->warnings);
    binary_close(result->binary);
    store_close(result->store);
    nm_deinit(&result->symbol_list);
    nm_deinit(&result->object_map);
    arena_deinit(&result->strings);
}
