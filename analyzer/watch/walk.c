/* The unwinder stops where it needs a frame pointer that no inner function has saved. In a frame of
 * fixed size, the code says where that points. In any other, old frames may lie between the stack
 * pointer and the true one, so each place is tried, and the walk goes on only if one alone fits. */
#include "analyzer/watch/walk.h"

#include "analyzer/watch/call_site.h"
#include "analyzer/watch/frame_size.h"
#include "base/text.h"
#include "runtime/unwind/guess.h"

#include <sys/param.h>

enum { FARTHEST_SEARCH = 1 << 20, CHECKED_CALLS = 64 };

static _Alignas(8) char unwinder_memory[UNWIND_MEMORY_SIZE];
static uint64_t frames[UNWIND_MAX_DEPTH], trial[UNWIND_MAX_DEPTH];

static struct unwind_result unwind_into(struct frame *frame, uint64_t *into, uint32_t limit)
{
    return unwind_from((struct unwinder *)unwinder_memory, frame, into, limit);
}

static uint64_t frame_entry(const struct frame *frame)
{
    return frame->pc | (frame->interrupted ? UNWIND_INTERRUPTED : 0);
}

/* What is known of an instruction at which the frame pointer may be needed. */
struct known_frame {
    struct frame_size size;
    uint64_t checked_return; /* the last return address found there and checked */
};

/* Null unless the frame's tables need the frame pointer, and that is not known. */
static struct known_frame *find_need(struct walker *walker, const struct frame *frame)
{
    if (frame->registers[UNWIND_FP])
        return NULL;
    uint64_t address = frame_instruction(frame_entry(frame));
    bool is_new;
    struct known_frame *known =
        memo_place(&walker->frame_sizes, walker->space.generation, address, sizeof *known, &is_new);
    if (is_new)
        known->size = frame_size_at(&walker->space, address);
    return known->size.needs_frame_pointer ? known : NULL;
}

static bool are_calls_possible(const struct space *space, const uint64_t *chain, uint32_t depth)
{
    for (uint32_t i = 1; i < MIN(depth, CHECKED_CALLS); i++)
        if (!(chain[i] & UNWIND_INTERRUPTED) &&
            !may_return_from(space, chain[i], frame_instruction(chain[i - 1])))
            return false;
    return true;
}

/* Whether the callers are just those that start a thread or call main. */
static bool is_only_start_up(const struct space *space, const uint64_t *chain, uint32_t depth)
{
    const struct mapped *own = space_module_at(space, frame_instruction(chain[0]));
    bool is_libc = false;
    for (uint32_t i = 1; i + 1 < depth; i++) {
        const struct mapped *module = space_module_at(space, frame_instruction(chain[i]));
        is_libc = module && (module->beacon || !strncmp(lbasename(module->path), "libc.", 5));
        if (module == own || !is_libc)
            return false;
    }
    return is_libc;
}

static bool ends_without_tables(const struct space *space, const uint64_t *chain, uint32_t depth)
{
    struct fde fde;
    uint64_t last = frame_instruction(chain[depth - 1]);
    return depth == UNWIND_MAX_DEPTH || (space_is_code(space, last) && !find_function(last, &fde));
}

/* Tries a frame pointer. Returns the depth of the stack in `trial`, or 0 if that cannot be true. */
static uint32_t try_frame_pointer(const struct space *space, struct frame frame, uint64_t pointer)
{
    frame.registers[UNWIND_FP] = pointer;
    struct unwind_result result = unwind_into(&frame, trial, UNWIND_MAX_DEPTH);
    bool is_possible = result.depth > 1 &&
                       (result.whole || ends_without_tables(space, trial, result.depth)) &&
                       are_calls_possible(space, trial, result.depth);
    return is_possible ? result.depth : 0;
}

static bool is_own_caller(const uint64_t *chain, uint32_t depth)
{
    struct fde own;
    if (!find_function(frame_instruction(chain[0]), &own))
        return true;
    for (uint32_t i = 1; i < depth; i++)
        if (frame_instruction(chain[i]) - own.start < own.size)
            return true;
    return false;
}

/* Zero unless all that fit give the same stack. The start of the thread always fits, since its call
 * is indirect; but it makes only one, so a stack in which it has called another function wins. */
static uint64_t search_frame_pointer(const struct space *space, const struct frame *frame,
                                     struct frame_size size)
{
    uint64_t sp = frame->registers[UNWIND_SP], found = 0, found_hash = 0, word;
    bool beats_start_up = false;
    struct stack stack;
    stack_enter(&stack, sp);
    for (uint64_t pointer = sp + size.least; pointer <= sp + size.most; pointer += WORD) {
        if (pointer - sp > (uint64_t)size.least + FARTHEST_SEARCH ||
            !stack_read(&stack, pointer + WORD, &word))
            return 0;
        uint32_t depth =
            space_is_code(space, word - 1) ? try_frame_pointer(space, *frame, pointer) : 0;
        if (!depth)
            continue;
        if (is_only_start_up(space, trial, depth))
            return !found ? pointer : beats_start_up ? found : 0;
        uint64_t hash = hash_bytes(trial, depth * sizeof *trial);
        if (found && hash != found_hash)
            return 0;
        found = pointer;
        found_hash = hash;
        beats_start_up = !is_own_caller(trial, depth);
    }
    return found;
}

/* A signal handler and a coroutine's first function return to code that made no call. */
static bool is_made_up(uint64_t return_address)
{
    struct tables tables;
    struct fde fde;
    tables_open(&tables);
    return (find_function(return_address - 1, &fde) && fde.is_signal_frame) ||
           is_coroutine_base(&tables, return_address);
}

static uint64_t find_frame_pointer(const struct space *space, const struct frame *frame,
                                   struct known_frame *known)
{
    if (!known->size.is_known)
        return 0;
    if (known->size.least != known->size.most)
        return search_frame_pointer(space, frame, known->size);
    uint64_t pointer = frame->registers[UNWIND_SP] + known->size.least, word;
    struct stack stack;
    stack_enter(&stack, frame->registers[UNWIND_SP]);
    if (!stack_read(&stack, pointer + WORD, &word))
        return 0;
    if (word != known->checked_return && !is_made_up(word) &&
        !may_return_from(space, word, frame_instruction(frame_entry(frame))))
        return 0;
    known->checked_return = word;
    return pointer;
}

/* `frame` becomes the one that the walk stopped at. */
static struct unwind_result walk_all(struct walker *walker, struct frame *frame)
{
    struct unwind_result result = {1};
    frames[0] = frame_entry(frame);
    struct known_frame *need = find_need(walker, frame);
    do {
        if (need &&
            !(frame->registers[UNWIND_FP] = find_frame_pointer(&walker->space, frame, need)))
            return result;
        uint32_t done = result.depth - 1;
        result = unwind_into(frame, frames + done, UNWIND_MAX_DEPTH - done);
        bool has_moved = result.depth > 1;
        result.depth += done;
        if (result.whole || !has_moved || frames[result.depth - 1] != frame_entry(frame))
            return result;
    } while ((need = find_need(walker, frame)));
    return result;
}

static bool cannot_be_unloaded(const struct mapped *module)
{
    return module->is_executable || module->beacon ||
           starts_with(lbasename(module->path), "libc.so");
}

/* How many of the inner frames are in code that is still what it was at the last survey. */
static uint32_t count_trusted(const struct space *space, uint32_t depth)
{
    const struct mapped *checked[8] = {0};
    for (uint32_t i = 0, checks = 0; i < depth; i++) {
        uint64_t address = frame_instruction(frames[i]);
        const struct mapped *module = space_module_at(space, address);
        if (!space_is_code(space, address))
            return i;
        bool is_sure = !module || cannot_be_unloaded(module);
        for (size_t j = 0; !is_sure && j < ARRAY_SIZE(checked); j++)
            is_sure = checked[j] == module;
        if (!is_sure && !mapped_is_still_there(module, space->memory))
            return i;
        if (!is_sure)
            checked[checks++ % ARRAY_SIZE(checked)] = module;
    }
    return depth;
}

static struct walk walk_known_code(struct walker *walker, const struct frame *innermost,
                                   struct stack_copy *stack)
{
    unwinder_access_select(&walker->space, stack);
    struct frame frame = *innermost;
    struct unwind_result result = walk_all(walker, &frame);
    uint32_t depth = count_trusted(&walker->space, result.depth);
    return (struct walk){frames, depth, result.whole && depth == result.depth};
}

/* The unwinder stops short of code that it does not know, so any cut may be due to a new plugin. */
struct walk walker_walk(struct walker *walker, const struct frame *innermost,
                        struct stack_copy *stack)
{
    struct walk walk = walk_known_code(walker, innermost, stack);
    if (!walk.is_whole && space_survey(&walker->space))
        walk = walk_known_code(walker, innermost, stack);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < walk.depth; i++)
        if (!walker_hides(walker, frame_instruction(frames[i])))
            frames[kept++] = frames[i];
    walk.depth = kept;
    return walk;
}

/* The registers that hold a system call's arguments are known too; vfork returns through one. */
struct walk walker_walk_blocked(struct walker *walker, const struct kernel_entry *entry,
                                struct stack_copy *stack)
{
    struct frame frame = {.pc = entry->pc, .interrupted = true};
#ifdef __x86_64__
    enum { RDI = 5 };
    frame.registers[RDI] = entry->arguments[0];
#endif
    frame.registers[UNWIND_SP] = entry->sp;
    return walker_walk(walker, &frame, stack);
}

void walker_deinit(struct walker *walker)
{
    space_deinit(&walker->space);
    memo_deinit(&walker->frame_sizes);
}
