/* SPDX-License-Identifier: MIT */
/* A file is mapped in windows, each larger than the last, so that a small dump takes little address
 * space. The next window is made from a spare page at the end of the last, which needs no
 * descriptor. A jump record leads from one window, or one chunk of the reserve, to the next. */
#include "runtime/chain.h"

#include "runtime/bytes.h"
#include "runtime/image.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    MEGABYTE = 1024 * 1024,
    FIRST_WINDOW_SIZE = MEGABYTE,
    WINDOW_GROWTH = 4,
    LEAST_STEP = 16 * 1024,
    GREATEST_STEP = 4 * MEGABYTE,
    STRETCH_SIZE = 64 * MEGABYTE,
    RESERVE_SIZE = 512 * MEGABYTE,
    JUMP_SIZE = sizeof(struct dump_record) + sizeof(uint64_t),
};

/* Its first header's file_size is where the next chunk is taken, by any process. */
static struct chain *reserve;

static struct window *last_window(struct chain *chain)
{
    return &chain->windows[chain->window_count - 1];
}

static char *address_of(struct chain *chain, uint64_t offset)
{
    return last_window(chain)->pages + (offset - last_window(chain)->start);
}

static struct disk_file *file_of(struct chain *chain)
{
    return chain->is_shared ? &reserve->file : &chain->file;
}

static long take_chunk(struct window *window)
{
    uint64_t start = LOAD(reserve->header->file_size);
    do
        if (start + DUMP_CHUNK_SIZE > reserve->file.sparse_size)
            return -ENOSPC;
    while (!COMPARE_EXCHANGE(reserve->header->file_size, start, start + DUMP_CHUNK_SIZE));
    *window = (struct window){(char *)reserve->header + start, start, start + DUMP_CHUNK_SIZE};
    return 0;
}

static long map_next_window(const struct window *last, struct window *next)
{
    size_t size = WINDOW_GROWTH * (last->end - last->start);
    char *spare_page = last->pages + (last->end - last->start);
    long result = SYS(mremap, spare_page, image.page_size, size + image.page_size, MREMAP_MAYMOVE);
    *next = (struct window){sys_address(result), last->end, last->end + size};
    return next->pages ? 0 : result;
}

static void *write_record(struct chain *chain, enum dump_kind kind, const void *fixed,
                          size_t fixed_size)
{
    struct dump_record *record = (struct dump_record *)address_of(chain, chain->end);
    size_t live_size = dump_live_size(kind), size = sizeof *record + live_size + fixed_size;
    *record = (struct dump_record){kind, size, dump_hash(kind, fixed, fixed_size)};
    memcpy((char *)(record + 1) + live_size, fixed, fixed_size);
    chain->end += dump_padded(size);
    return record + 1;
}

static long jump_to_next_window(struct chain *chain)
{
    struct window next;
    if (chain->window_count == COUNT_OF(chain->windows))
        return -EFBIG;
    long error = chain->is_shared ? take_chunk(&next) : map_next_window(last_window(chain), &next);
    if (error)
        return error;
    write_record(chain, DUMP_JUMP, &next.start, sizeof next.start);
    chain->window_count += !chain->is_shared;
    *last_window(chain) = next;
    chain->end = chain->allocated = next.start;
    return 0;
}

static long allocate_to(struct chain *chain, uint64_t end)
{
    end = MIN(roundup(end, image.page_size), last_window(chain)->end);
    long error =
        disk_allocate(file_of(chain), chain->allocated, end, address_of(chain, chain->allocated));
    if (!error)
        chain->allocated = end;
    return error;
}

/* There is always room left for a jump. */
static long make_room(struct chain *chain, size_t size)
{
    size += JUMP_SIZE;
    if (chain->end + size <= chain->allocated)
        return 0;
    if (chain->error)
        return chain->error;
    long error = chain->end + size > last_window(chain)->end ? jump_to_next_window(chain) : 0;
    uint64_t needed = chain->end + size;
    uint64_t step = chain->is_shared ? 0 : MIN(chain->allocated / 2, GREATEST_STEP);
    if (!error && allocate_to(chain, needed + MAX(step, LEAST_STEP)))
        error = allocate_to(chain, needed);
    if (!error)
        STORE(chain->header->file_size, chain->allocated);
    return chain->error = error;
}

void *chain_append(struct chain *chain, enum dump_kind kind, const void *fixed, size_t fixed_size)
{
    size_t size = dump_padded(sizeof(struct dump_record) + dump_live_size(kind) + fixed_size);
    if (!chain->header || make_room(chain, size))
        return NULL;
    void *result = write_record(chain, kind, fixed, fixed_size);
    STORE(chain->header->end, chain->end);
    return result;
}

static void begin(struct chain *chain, struct window window, uint32_t flags)
{
    chain->windows[0] = window;
    chain->window_count = 1;
    chain->end = window.start + sizeof *chain->header;
    chain->allocated = window.start + image.page_size;
    chain->error = 0;
    chain->header = (struct dump_header *)window.pages;
    *chain->header = (struct dump_header){"", DUMP_VERSION, flags, chain->end, chain->allocated};
}

static long create_file(struct chain *chain, size_t window_size, uint32_t flags)
{
    void *pages;
    long error = disk_create(&chain->file, window_size + image.page_size, &pages);
    if (error)
        return error;
    if (!flags)
        SYS(madvise, pages, window_size + image.page_size, MADV_DONTFORK);
    chain->is_shared = false;
    begin(chain, (struct window){pages, 0, window_size}, flags);
    return 0;
}

static bool create_in_reserve(struct chain *chain)
{
    struct window chunk;
    if (!LOAD(reserve) || take_chunk(&chunk) ||
        disk_allocate(&reserve->file, chunk.start, chunk.start + image.page_size, chunk.pages))
        return false;
    chain->is_shared = true;
    begin(chain, chunk, DUMP_SHARED_FILE);
    return true;
}

long chain_create(struct chain *chain)
{
    return create_in_reserve(chain) ? 0 : create_file(chain, FIRST_WINDOW_SIZE, 0);
}

static void discard(struct chain *chain)
{
    if (!chain->is_shared) {
        disk_remove(&chain->file);
        pages_free(chain->header, chain->windows[0].end + image.page_size);
    }
    chain->header = NULL;
}

long chain_publish(struct chain *chain)
{
    uint64_t magic;
    memcpy(&magic, DUMP_MAGIC, sizeof magic);
    if (!chain->error)
        STORE(*(uint64_t *)chain->header->magic, magic);
    long error = chain->error ?: chain->is_shared ? 0 : disk_publish(&chain->file);
    if (error) {
        discard(chain);
        return error;
    }
    (void)EXCHANGE(chain->is_published, true);
    if (LOAD(reserve))
        chain_stretch(chain);
    return 0;
}

/* If a signal handler called fork, it may return into a hook that is about to raise a counter. */
void chain_abandon(struct chain *chain)
{
    for (size_t i = 0; chain->header && !chain->is_shared && i < chain->window_count; i++)
        SYS(mmap, chain->windows[i].pages, chain->windows[i].end - chain->windows[i].start,
            PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    chain->header = NULL;
    chain->is_published = false;
}

bool chain_create_reserve(struct chain *chain)
{
    return !create_file(chain, RESERVE_SIZE, DUMP_SHARED_FILE);
}

void chain_open_reserve(struct chain *chain)
{
    if (disk_stretch(&chain->file, RESERVE_SIZE) || chain->file.sparse_size < DUMP_CHUNK_SIZE)
        return;
    STORE(chain->header->file_size, DUMP_CHUNK_SIZE);
    (void)EXCHANGE(reserve, chain);
}

void chain_stretch(struct chain *chain)
{
    if (LOAD(chain->is_published) && !chain->is_shared)
        disk_stretch(&chain->file, LOAD(chain->header->file_size) + STRETCH_SIZE);
}
