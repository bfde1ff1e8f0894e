#include "analyzer/watch/unwinder_access.h"

#include "runtime/unwind/index.h"

#include <sys/param.h>
#include <unistd.h>

enum { CACHED_PAGES = 509, WINDOW_SIZE = 4 * PAGE_BYTES, LARGEST_STACK = 1 << 30 };

#define NO_PAGE (UINT64_C(1) << 63)

static struct space *space;
static struct stack_copy *copy;

/* Of the stack beyond the copy. */
static struct {
    uint64_t address;
    ssize_t size;
    unsigned char bytes[WINDOW_SIZE];
} window;

/* Of code and tables, which stay as they are while their module is loaded. */
static struct cached_page {
    uint64_t address;
    uint32_t generation;
    unsigned char bytes[PAGE_BYTES];
} cache[CACHED_PAGES];

void unwinder_access_select(struct space *selected, struct stack_copy *stack)
{
    space = selected;
    copy = stack;
    window.size = 0;
}

static const unsigned char *find_byte(uint64_t address)
{
    uint64_t start = page_of(address);
    struct cached_page *page = &cache[(start / PAGE_BYTES + space->generation) % CACHED_PAGES];
    if (page->address != start || page->generation != space->generation) {
        if (!space_module_at(space, address) && !space_is_code(space, address))
            return NULL;
        page->address = start;
        page->generation =
            space_read(space, start, page->bytes, PAGE_BYTES) ? space->generation : 0;
    }
    return page->generation ? page->bytes + (address - start) : NULL;
}

void known_pages_reset(UNUSED struct known_pages *known)
{
}

bool is_readable(UNUSED struct known_pages *known, uint64_t address)
{
    return find_byte(address);
}

uint64_t memory_load(uint64_t address, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++) {
        const unsigned char *byte = find_byte(address + i);
        value |= (uint64_t)(byte ? *byte : 0) << 8 * i;
    }
    return value;
}

/* With no page to its name, the stack asks stack_reach for every word. */
void stack_enter(struct stack *stack, uint64_t sp)
{
    *stack = (struct stack){.low = sp - RED_ZONE, .high = sp, .page = NO_PAGE};
}

static bool holds_word(uint64_t start, uint64_t size, uint64_t address)
{
    return address >= start && address - start < size && address - start + WORD <= size;
}

/* A sample has no red zone, where an epilogue's tables still look for registers that it has
 * restored. Those are then unknown, which is what zero says. */
static const void *find_word(uint64_t address)
{
    static const uintptr_t unknown;
    if (holds_word(copy->address, copy->size, address))
        return copy->bytes + (address - copy->address);
    if (!copy->can_go_on && holds_word(copy->address - RED_ZONE, RED_ZONE, address))
        return &unknown;
    if (!copy->can_go_on) {
        copy->missed = address;
        return NULL;
    }
    if (!holds_word(window.address, window.size, address)) {
        window.address = page_of(address);
        window.size = pread(space->memory, window.bytes, WINDOW_SIZE, window.address);
        window.size = MAX(window.size, 0);
        copy->went_on = true;
    }
    bool is_held = holds_word(window.address, window.size, address);
    return is_held ? window.bytes + (address - window.address) : NULL;
}

bool stack_reach(struct stack *stack, uint64_t address)
{
    const void *word = address - stack->low < LARGEST_STACK ? find_word(address) : NULL;
    if (!word)
        return false;
    stack->shift = (uintptr_t)word - address;
    copy->highest = MAX(copy->highest, address);
    return true;
}

/* Where the thread's own stack lies is not known, so the tables are believed. */
bool stack_return_home(struct stack *stack, uint64_t address)
{
    if (!copy->can_go_on || address >= NO_PAGE || !find_word(address))
        return false;
    stack_enter(stack, address);
    return true;
}

bool stack_is_at_process_start(uint64_t sp)
{
    enum { START_FRAMES_SIZE = 128 }; /* musl's, which are the larger */
    return space->first_sp && space->first_sp + 32 - sp <= 32 + START_FRAMES_SIZE;
}

bool stack_is_at_thread_start(uint64_t sp)
{
    return copy->thread_start_sp && sp - copy->thread_start_sp < PAGE_BYTES;
}

void tables_init(void)
{
}

void tables_open(struct tables *tables)
{
    *tables = (struct tables){.generation = space->generation};
}

void tables_close(void)
{
}

static void build_index(struct mapped *module)
{
    SCOPED(elf_file_close_scoped) struct elf_file *file = mapped_open_file(module, space->task);
    const struct elf_section *section = file ? elf_section_named(file, ".eh_frame") : NULL;
    uint64_t size = section && section->bytes ? section->header.sh_size : 0;
    module->built_base = size ? module->bias + section->header.sh_addr : 0;
    module->built_index = xmalloc(fde_index_room(size));
    module->built_count = fde_index_build(module->built_base, size, module->built_index).count;
}

static struct fde_index find_index(struct known_pages *known, struct mapped *module)
{
    if (module->unwind_table)
        return fde_index_read(known, module->unwind_table);
    if (!module->built_index)
        build_index(module);
    return (struct fde_index){module->built_base, module->built_count,
                              .built = module->built_index};
}

enum lookup tables_find(struct tables *tables, uint64_t pc, UNUSED bool is_running, struct fde *fde)
{
    struct mapped *module = space_module_at(space, pc);
    if (!module)
        return LOOKUP_NO_MODULE;
    struct fde_index index = find_index(&tables->known, module);
    return fde_index_search(&tables->known, index, pc, fde) ? LOOKUP_FOUND : LOOKUP_NO_ENTRY;
}

bool find_function(uint64_t address, struct fde *fde)
{
    struct tables tables;
    tables_open(&tables);
    return tables_find(&tables, address, false, fde) == LOOKUP_FOUND;
}
