/* Shares out the samples of gmon.out histograms among a binary's code. */
#include "analyzer/gmon/internal.h"

#include <elf.h>
#include <sys/param.h>

static unsigned instruction_alignment(unsigned machine)
{
    switch (machine) {
    case EM_AARCH64:
    case EM_PPC:
    case EM_PPC64:
    case EM_SPARC:
    case EM_SPARCV9:
        return 4;
    case EM_ARM:
    case EM_MIPS:
    case EM_RISCV:
    case EM_S390:
        return 2;
    default:
        return 1;
    }
}

struct gmon_target gmon_target_of(const struct binary_info *info)
{
    return (struct gmon_target){info->pointer_size, info->big_endian,
                                info->platform == PLATFORM_MINGW};
}

struct gmon_matcher *gmon_matcher_open(struct binary *binary)
{
    struct gmon_matcher *matcher = xcalloc(1, sizeof *matcher);
    const struct binary_info *info = binary_info(binary);
    matcher->binary = binary;
    matcher->info = info;
    matcher->target = gmon_target_of(info);
    matcher->alignment = instruction_alignment(info->machine);
    VEC_RESERVE(matcher->functions, info->symbols.count);
    VEC_FOREACH (symbol, info->symbols)
        VEC_PUSH(matcher->functions, {symbol->address, symbol->address + symbol->size});
    return matcher;
}

void gmon_matcher_close(struct gmon_matcher *matcher)
{
    if (!matcher)
        return;
    vec_deinit(&matcher->functions);
    vec_deinit(&matcher->calls);
    vec_deinit(&matcher->slices);
    vec_deinit(&matcher->candidates);
    free(matcher);
}

/* Gallops, because the answer is usually a few ranges on. */
size_t first_range_past(const struct code_range *ranges, size_t count, size_t from,
                        uint64_t address)
{
    size_t step = 1;
    for (; from + step <= count && ranges[from + step - 1].end <= address; step *= 2)
        from += step;
    for (step /= 2; step; step /= 2)
        if (from + step <= count && ranges[from + step - 1].end <= address)
            from += step;
    return from;
}

struct sharing {
    const struct code_range *ranges;
    size_t count, next;
    unsigned alignment;
    gmon_share_vec *shares;
};

/* A sample is the address of an instruction's first byte, so a bin stands for the instructions that
 * start in it. */
static struct gmon_bin align_bin(struct gmon_bin bin, uint64_t alignment)
{
    uint64_t start = (bin.start + alignment - 1) & -alignment;
    uint64_t end = (bin.end + alignment - 1) & -alignment;
    return start < end ? (struct gmon_bin){start, end, bin.count} : bin;
}

/* Samplers halve an address before they scale it, and GNU gprof divides a bin in the same units:
 * the two bytes around an odd boundary go to the code that starts there. */
static uint64_t weight_of(const struct sharing *sharing, size_t range, struct gmon_bin bin)
{
    uint64_t unit = (bin.start | bin.end) % 2 ? 1 : 2;
    uint64_t start = MAX(sharing->ranges[range].start, bin.start) & -unit;
    uint64_t end = (MIN(sharing->ranges[range].end, bin.end) + unit - 1) & -unit;
    if (range + 1 < sharing->count)
        end = MIN(end, sharing->ranges[range + 1].start & -unit);
    return end - start;
}

/* For a bin that touches no range. Nothing runs in the few bytes that align a function, so samples
 * there slid past the end of the code before, as they do when a histogram is rescaled. */
static struct gmon_share stray_share(const struct sharing *sharing, struct gmon_bin bin)
{
    enum { FUNCTION_ALIGNMENT = 16 };
    size_t next = sharing->next;
    uint64_t end = next && next < sharing->count ? sharing->ranges[next - 1].end : 0;
    if (end && sharing->ranges[next].start == roundup(end, FUNCTION_ALIGNMENT))
        return (struct gmon_share){next - 1, end - 1, (double)bin.count, 1};
    return (struct gmon_share){NO_ID, bin.start, (double)bin.count};
}

static void share_bin(struct sharing *sharing, struct gmon_bin bin)
{
    bin = align_bin(bin, sharing->alignment);
    gmon_share_vec *shares = sharing->shares;
    size_t first = shares->count;
    uint64_t covered = 0;
    sharing->next = first_range_past(sharing->ranges, sharing->count, sharing->next, bin.start);
    for (size_t i = sharing->next; i < sharing->count && sharing->ranges[i].start < bin.end; i++) {
        uint64_t start = MAX(sharing->ranges[i].start, bin.start);
        uint64_t bytes = MIN(sharing->ranges[i].end, bin.end) - start;
        uint64_t weight = bytes ? weight_of(sharing, i, bin) : 0;
        covered += weight;
        if (weight)
            VEC_PUSH(*shares, {i, start, (double)weight, bytes});
    }
    if (!covered)
        VEC_PUSH(*shares, stray_share(sharing, bin));
    for (size_t i = first; covered && i < shares->count; i++)
        shares->items[i].samples = shares->items[i].samples * (double)bin.count / (double)covered;
}

static struct sharing start_sharing(const struct gmon_matcher *matcher,
                                    const struct code_range *ranges, size_t count,
                                    gmon_share_vec *shares)
{
    shares->count = 0;
    return (struct sharing){ranges ?: matcher->functions.items,
                            ranges ? count : matcher->functions.count, 0, matcher->alignment,
                            shares};
}

void gmon_share_out(const struct gmon_matcher *matcher, const struct gmon_histogram *histogram,
                    const struct code_range *ranges, size_t range_count, gmon_share_vec *shares)
{
    struct sharing sharing = start_sharing(matcher, ranges, range_count, shares);
    for (struct gmon_bin bin = {0}; gmon_next_bin(histogram, &bin);)
        share_bin(&sharing, bin);
}

static void share_grid(struct sharing *sharing, const struct gmon_grid *grid)
{
    for (uint32_t i = 0; i < grid->shape.bin_count; i++)
        if (grid->counts[i])
            share_bin(sharing, gmon_bin_at(&grid->shape, i, grid->counts[i]));
}

void gmon_share_out_grid(const struct gmon_matcher *matcher, const struct gmon_grid *grid,
                         const struct code_range *ranges, size_t range_count,
                         gmon_share_vec *shares)
{
    struct sharing sharing = start_sharing(matcher, ranges, range_count, shares);
    share_grid(&sharing, grid);
}

/* The share's range, or else the gap between two that it lies in. */
static struct code_range home_of(const struct sharing *sharing, const struct gmon_share *share)
{
    const struct code_range *ranges = sharing->ranges;
    if (share->range != NO_ID)
        return ranges[share->range];
    size_t next = first_range_past(ranges, sharing->count, 0, share->address);
    return (struct code_range){next ? ranges[next - 1].end : 0,
                               next < sharing->count ? ranges[next].start : UINT64_MAX};
}

static void add_grid_as_points(struct sharing sharing, const struct gmon_grid *grid,
                               struct gmon_sum *sum)
{
    share_grid(&sharing, grid);
    VEC_FOREACH (share, *sharing.shares) {
        struct code_range home = home_of(&sharing, share);
        gmon_sum_add_time(sum, share->address, home.start, home.end,
                          share->samples / grid->shape.rate);
    }
}

uint64_t gmon_outside_caller(const struct binary_info *info)
{
    const struct symbol *first = NULL;
    VEC_FOREACH (symbol, info->symbols) {
        if (!strcmp(symbol->name, "_init"))
            return symbol->address;
        if (!first && !symbol->is_plt)
            first = symbol;
    }
    return first ? first->address : 0;
}

bool gmon_write_shared_sum(const struct gmon_matcher *matcher, struct gmon_sum *sum,
                           const struct code_range *ranges, size_t range_count, enum gmon_kind kind,
                           FILE *stream, struct error *error)
{
    if (!gmon_sum_is_uniform(sum)) {
        /* The file has a histogram even if there were no samples. */
        uint64_t low = sum->grids.items[0].shape.low;
        gmon_sum_add_time(sum, low, low, low + 1, 0);
        SCOPED(vec_deinit) gmon_share_vec shares = {0};
        VEC_FOREACH (grid, sum->grids)
            add_grid_as_points(start_sharing(matcher, ranges, range_count, &shares), grid, sum);
        gmon_sum_drop_grids(sum);
    }
    uint64_t outside = gmon_outside_caller(matcher->info);
    VEC_FOREACH (arc, sum->arcs)
        arc->from = arc->from ?: outside;
    return gmon_write(sum, matcher->target, kind, stream, error);
}

bool is_profiler_symbol(const char *symbol)
{
    static const char *const names[] = {
        "mcount",   "mcount_internal", "gprof_mcount", "gnu_mcount_nc",  "fentry__",
        "mcleanup", "monstartup",      "moncontrol",   "profil_counter", "mcount_private",
    };
    /* Each target puts its own number of underscores in front. */
    symbol += strspn(symbol, "_");
    size_t length = strcspn(symbol, "@");
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (*symbol == *names[i] && !strncmp(symbol, names[i], length) && !names[i][length])
            return true;
    return false;
}
