/* Which addresses a histogram's bins stand for. */
#include "formats/gmon/layout.h"

#include <sys/param.h>

enum { SCALE_ONE = 65536, GLIBC_BIN_BYTES = 4, OPENOCD_MOST_BINS = 131072 };

/* glibc rounds the bin count up without extending the range, and its sampler then multiplies by a
 * truncated ratio, so that dividing the range evenly would misplace samples by a few bins. */
uint32_t gmon_sampler_scale(const struct gmon_histogram *histogram, unsigned pointer_size)
{
    uint64_t size = histogram->high - histogram->low;
    uint64_t bin_bytes = (uint64_t)histogram->bin_count * GMON_BIN_SIZE;
    if (!size || (histogram->low | histogram->high) % GLIBC_BIN_BYTES ||
        bin_bytes != roundup(size / GLIBC_BIN_BYTES * GMON_BIN_SIZE, pointer_size))
        return 0;
    return bin_bytes < size ? (uint32_t)((float)bin_bytes / (float)size * SCALE_ONE) : SCALE_ONE;
}

static uint64_t bin_start(const struct gmon_histogram *shape, uint64_t index)
{
    if (shape->scale == SCALE_ONE / 2)
        return shape->low + GLIBC_BIN_BYTES * index;
    if (shape->scale)
        return shape->low + 2 * howmany(index * SCALE_ONE, shape->scale);
    uint64_t size = shape->high - shape->low, bins = shape->bin_count;
    return shape->low + size / bins * index + howmany(size % bins * index, bins);
}

struct gmon_bin gmon_bin_at(const struct gmon_histogram *shape, uint32_t index, uint64_t count)
{
    uint64_t start = bin_start(shape, index), end = bin_start(shape, index + 1);
    return (struct gmon_bin){start, MAX(end, start + 1), count, index + 1};
}

static unsigned count_at(const struct gmon_histogram *histogram, size_t index)
{
    const unsigned char *bytes = histogram->bins + index * GMON_BIN_SIZE;
    return histogram->big_endian ? bytes[0] << 8 | bytes[1] : bytes[1] << 8 | bytes[0];
}

static uint64_t word_at(const unsigned char *bytes, unsigned index)
{
    uint64_t word;
    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

/* Nearly all bins are empty. */
static size_t skip_empty_bins(const struct gmon_histogram *histogram, size_t index)
{
    enum { WORD_BINS = sizeof(uint64_t) / GMON_BIN_SIZE, STRIDE = 8 * WORD_BINS };
    size_t count = histogram->bin_count;
    for (; index + STRIDE <= count; index += STRIDE) {
        const unsigned char *at = histogram->bins + index * GMON_BIN_SIZE;
        if (word_at(at, 0) | word_at(at, 1) | word_at(at, 2) | word_at(at, 3) | word_at(at, 4) |
            word_at(at, 5) | word_at(at, 6) | word_at(at, 7))
            break;
    }
    while (index + WORD_BINS <= count && !word_at(histogram->bins + index * GMON_BIN_SIZE, 0))
        index += WORD_BINS;
    while (index < count && !count_at(histogram, index))
        index++;
    return index;
}

bool gmon_next_bin(const struct gmon_histogram *histogram, struct gmon_bin *bin)
{
    size_t index = skip_empty_bins(histogram, bin->next);
    if (index >= histogram->bin_count)
        return false;
    *bin = gmon_bin_at(histogram, index, count_at(histogram, index));
    return true;
}

/* OpenOCD starts the range at its lowest sample. Most counts are small, so the right byte order is
 * the one with the smaller total. */
bool gmon_has_swapped_bins(const struct gmon_histogram *histogram)
{
    uint64_t bins = MIN((histogram->high - histogram->low) / 2, OPENOCD_MOST_BINS);
    if (!histogram->big_endian || !bins || histogram->bin_count != bins || !count_at(histogram, 0))
        return false;
    uint64_t straight = 0, swapped = 0;
    for (struct gmon_bin bin = {0}; gmon_next_bin(histogram, &bin);) {
        straight += bin.count;
        swapped += __builtin_bswap16(bin.count);
    }
    return swapped < straight;
}
