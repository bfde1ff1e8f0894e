/* Sums the gmon.out files, and writes that sum.
 *
 * Slices of the file list are summed apart, on all cores, and then joined in order. So arcs keep
 * their order of first appearance, which breaks ties in the call graph. */
#include "analyzer/gmon/late_start.h"
#include "analyzer/gmon/threads.h"
#include "analyzer/gprof/work.h"
#include "base/parallel.h"

#include <sys/param.h>

/* Fewer files than this do not pay for a second set of bins. */
enum { LEAST_FILES_IN_SLICE = 8 };

struct slice {
    size_t first_file, end_file;
    struct gmon_sum sum;
    const char *histogram_path; /* of one of its files that has a histogram */
    bool has_file_from_mcount;
    const struct symbol *left_out; /* of one of its files */
    struct error error;
};

struct summing {
    const struct gprof_work *work;
    VEC(struct slice) slices;
};

static void summing_deinit(struct summing *summing)
{
    VEC_FOREACH (slice, summing->slices) {
        gmon_sum_deinit(&slice->sum);
        error_deinit(&slice->error);
    }
    vec_deinit(&summing->slices);
}

static bool check_symbols(const struct gprof_work *work, struct error *error)
{
    const struct binary_info *info = binary_info(work->result->binary);
    /* A stripped library still names its exports, whose calls are all that LD_PROFILE sees. */
    if (!info->is_stripped || info->is_library || work->request->symbol_list)
        return true;
    error_set(error, "%s: has no symbols", info->path);
    return error_set_cure(error,
                          "name the copy that was not stripped, or give its nm output to -S");
}

static bool read_profile(const struct gprof_work *work, const char *path, byte_vec *bytes,
                         struct gmon *gmon, struct error *error)
{
    enum gmon_kind kind = work->request->kind;
    if (!file_read(path, bytes, error))
        return false;
    if (work->foreign_symbols)
        return gmon_parse(gmon, path, bytes->items, bytes->count,
                          gmon_target_of(binary_info(work->result->binary)), kind, error);
    return gmon_read_checked(work->matcher, gmon, path, bytes, kind, error);
}

static void sum_slice(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct summing *summing = context;
    struct slice *slice = &summing->slices.items[index];
    SCOPED(vec_deinit) byte_vec bytes = {0};
    SCOPED(gmon_deinit) struct gmon gmon = {0};
    for (size_t file = slice->first_file; file < slice->end_file; file++) {
        const char *path = summing->work->request->profiles.items[file];
        if (!read_profile(summing->work, path, &bytes, &gmon, &slice->error) ||
            !gmon_sum_add(&slice->sum, &gmon, path, &slice->error))
            return;
        if (gmon.histograms.count)
            slice->histogram_path = path;
        slice->has_file_from_mcount |= gmon_is_from_mcount(summing->work->result->binary, &gmon);
        slice->left_out =
            slice->left_out ?: gmon_function_left_out(summing->work->result->binary, &gmon);
        summing->work->result->files.items[file] = (struct gprof_file_info){
            path, gmon.version, gmon.histograms.count, gmon.arcs.count, gmon.block_records};
    }
}

static bool join_slices(struct gprof_work *work, struct summing *summing, struct error *error)
{
    VEC_FOREACH (slice, summing->slices) {
        if (slice->error.message) {
            *error = slice->error;
            slice->error = (struct error){0};
            return false;
        }
        if (slice == summing->slices.items) {
            work->sum = slice->sum;
            slice->sum = (struct gmon_sum){0};
        } else if (!gmon_sum_merge(&work->sum, &slice->sum, slice->histogram_path, error)) {
            return false;
        }
    }
    return true;
}

static void warn_of_threads(struct gprof_work *work, const struct summing *summing)
{
    bool is_from_mcount = false;
    VEC_FOREACH (slice, summing->slices)
        is_from_mcount |= slice->has_file_from_mcount;
    const struct binary_info *info = binary_info(work->result->binary);
    const char *starter = is_from_mcount ? gmon_thread_starter(work->result->binary) : NULL;
    if (starter)
        WORK_WARN(work,
                  "%s uses %s: calls that threads made at the same moment are lost from a "
                  "gmon.out file, so the counts may be far too low; %s",
                  info->path, starter,
                  info->platform == PLATFORM_ELF
                      ? "run it under 'mtgprof record', whose runtime counts every thread exactly"
                      : "mtgprof's runtime counts every thread exactly, on Linux");
}

static void warn_of_late_start(struct gprof_work *work, const struct summing *summing)
{
    const struct symbol *left_out = NULL;
    VEC_FOREACH (slice, summing->slices)
        left_out = left_out ?: slice->left_out;
    if (left_out)
        WORK_WARN(work,
                  "the C library left out the code before _start, such as %s, and the calls that "
                  "it makes; " LATE_START_CURE,
                  left_out->name);
}

bool sum_profiles(struct gprof_work *work, struct error *error)
{
    if (!check_symbols(work, error))
        return false;
    size_t files = work->request->profiles.count;
    size_t count = MAX(1, MIN(parallel_cores(), files / LEAST_FILES_IN_SLICE));
    SCOPED(summing_deinit) struct summing summing = {work};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(summing.slices, {files * i / count, files * (i + 1) / count});
    VEC_RESIZE(work->result->files, files);
    parallel_for(count, count, sum_slice, &summing);
    if (!join_slices(work, &summing, error))
        return false;
    warn_of_threads(work, &summing);
    warn_of_late_start(work, &summing);
    work->tables->has_samples = work->sum.grids.count;
    work->tables->has_arcs = work->sum.arcs.count;
    return true;
}

bool write_sum(struct gprof_work *work, struct error *error)
{
    SCOPED(output_deinit) struct output output = {0};
    enum gmon_kind kind = work->request->kind == GMON_ANY ? GMON_TAGGED : work->request->kind;
    if (work->request->symbol_list && !work->tables->entries.count)
        make_entries(work);
    const struct code_range *ranges = work->request->symbol_list ? work->map.ranges.items : NULL;
    return output_init(&output, GPROF_SUM_FILE, error) &&
           gmon_write_shared_sum(work->matcher, &work->sum, ranges, work->map.ranges.count, kind,
                                 output.stream, error) &&
           output_commit(&output, error);
}
