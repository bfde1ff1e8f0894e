#include "analyzer/symbols/perf_map.h"

#include "analyzer/symbols/elf_image.h"
#include "analyzer/symbols/internal.h"
#include "base/file.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000LL

/* A file's times come from a clock that lags by up to a tick. */
#define CLOCK_LAG_NS 20000000

char *perf_map_path(int64_t pid)
{
    return xasprintf("/tmp/perf-%" PRId64 ".map", pid);
}

static int64_t clock_now_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* A process that was profiled while it ran is older than its profile, and may be another user's. If
 * one with that id has been there since before the profile, it is the same. */
static struct map_writer as_still_running(struct map_writer writer)
{
    enum { FIELDS_BEFORE_START = 20 }; /* from the end of its name */
    SCOPED(free_pointer) char *path = xasprintf("/proc/%" PRId64 "/stat", writer.pid);
    SCOPED(error_deinit) struct error ignored = {0};
    SCOPED(vec_deinit) byte_vec bytes = {0};
    struct stat status;
    if (stat(path, &status) || !file_read(path, &bytes, &ignored))
        return writer;
    const char *field = strrchr((char *)bytes.items, ')');
    for (int i = 0; field && i < FIELDS_BEFORE_START; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return writer;
    int64_t booted_ns = clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_BOOTTIME);
    int64_t started_ns =
        booted_ns + strtoll(field, NULL, 10) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
    return started_ns <= writer.started_ns
               ? (struct map_writer){writer.pid, status.st_uid, started_ns}
               : writer;
}

/* In /tmp nobody else can replace a user's file, so it is still the same when it is read. */
static bool is_writers(const char *path, const struct map_writer *writer)
{
    struct stat status;
    return !lstat(path, &status) && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
           status.st_uid == writer->user &&
           file_modified_ns(&status) + CLOCK_LAG_NS >= writer->started_ns;
}

/* START SIZE NAME, with the numbers in hex. */
static void add_line(const char *line, span_vec *spans, string_vec *names)
{
    char *size_text, *name;
    uint64_t start = strtoull(line, &size_text, 16), size = strtoull(size_text, &name, 16);
    if (*size_text != ' ' || *name != ' ' || start + size <= start)
        return;
    VEC_PUSH(*spans, {start, start + size, names->count});
    VEC_PUSH(*names, name + strspn(name, " "));
}

/* Code that later code overlaps has been freed. */
static void drop_freed(span_vec *spans)
{
    VEC_SORT(*spans, compare_addresses);
    size_t kept = 0;
    VEC_FOREACH (span, *spans) {
        struct span *last = kept ? &spans->items[kept - 1] : NULL;
        if (!last || last->end <= span->start)
            spans->items[kept++] = *span;
        else if (span->item > last->item)
            *last = *span;
    }
    spans->count = kept;
}

static struct binary *create_empty(const char *path)
{
    const GElf_Ehdr header = {
        {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT}, ET_DYN};
    SCOPED(error_deinit) struct error ignored = {0};
    byte_vec image = {0};
    elf_image_finish(&image, header, &(image_section_vec){0});
    return binary_create(elf_file_from_bytes(path, &image, &ignored), NULL, &ignored);
}

struct binary *perf_map_open(const struct map_writer *writer)
{
    SCOPED(free_pointer) char *path = perf_map_path(writer->pid);
    SCOPED(error_deinit) struct error ignored = {0};
    SCOPED(vec_deinit) byte_vec bytes = {0};
    SCOPED(vec_deinit) string_vec lines = {0}, names = {0};
    struct map_writer running = as_still_running(*writer);
    if (!(is_writers(path, writer) || is_writers(path, &running)) ||
        !file_read_lines(path, &bytes, &lines, &ignored))
        return NULL;
    SCOPED(vec_deinit) span_vec spans = {0};
    VEC_FOREACH (line, lines)
        add_line(*line, &spans, &names);
    drop_freed(&spans);
    struct binary *binary = create_empty(path);
    binary->info.origin = ORIGIN_GENERATED;
    VEC_FOREACH (span, spans) {
        SCOPED(free_pointer) char *name = name_bound(xstrdup(names.items[span->item]));
        VEC_PUSH(binary->info.symbols, {span->start, span->end - span->start,
                                        arena_string(&binary->strings, name), .is_function = true});
    }
    return binary;
}
