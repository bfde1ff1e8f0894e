#include "analyzer/merge/module_marks.h"

#include <inttypes.h>

enum { HASH_DIGITS = 12, MARK_SIZE = HASH_DIGITS + 1, COUNTED = '+', UNCOUNTED = '-' };

struct mark {
    char text[MARK_SIZE + 1];
};

static struct mark mark_of(const struct module *module, bool is_counted)
{
    SCOPED(free_pointer) char *key = catalog_module_key(module);
    struct mark mark;
    snprintf(mark.text, sizeof mark.text, "%0*" PRIx64 "%c", HASH_DIGITS,
             dump_hash(0, key, strlen(key)) >> (64 - 4 * HASH_DIGITS),
             is_counted ? COUNTED : UNCOUNTED);
    return mark;
}

char *marks_of_dump(const struct dump *dump, const struct resolver *resolver, const id_vec *modules)
{
    /* Where the runtime is there too, the watcher does not know what it counted. */
    bool knows = !dump->is_watched;
    VEC_FOREACH (thread, dump->threads)
        knows |= thread->sampler == SAMPLER_OUTSIDE;
    char *marks = xcalloc(dump->modules.count * MARK_SIZE + 1, 1), *end = marks;
    for (size_t i = 0; knows && i < dump->modules.count; i++) {
        uint32_t id = resolver->modules.items[modules->items[i]].id;
        struct mark mark =
            mark_of(&resolver->catalog->draft.modules.items[id], dump->modules.items[i].counted);
        end = mempcpy(end, mark.text, MARK_SIZE);
    }
    return marks;
}

static int compare_marks(const void *left, const void *right)
{
    return memcmp(left, right, MARK_SIZE);
}

char *marks_union(const char *some, const char *others)
{
    char *all = concat(some ?: "", others ?: "", NULL), *end = all;
    size_t count = strlen(all) / MARK_SIZE;
    qsort(all, count, MARK_SIZE, compare_marks);
    for (const char *mark = all; count--; mark += MARK_SIZE)
        if (end == all || compare_marks(end - MARK_SIZE, mark))
            end = (char *)memmove(end, mark, MARK_SIZE) + MARK_SIZE;
    *end = 0;
    return all;
}

static void count_by_hooks_alone(struct profile *draft, const struct resolver_module *module)
{
    for (size_t i = 0; i < module->functions.count; i++)
        if (module->functions.items[i])
            draft->functions.items[module->functions.items[i] - 1].is_counted =
                binary_calls_hook(module->binary, &binary_info(module->binary)->symbols.items[i]);
}

/* Only its binary can tell which functions of a module call the hook of -pg. */
static void forget_counting(const struct resolver *resolver, const struct intern *counted)
{
    struct profile *draft = &resolver->catalog->draft;
    SCOPED(free_pointer) bool *forgets = xcalloc(draft->modules.count, sizeof *forgets);
    VEC_FOREACH (module, draft->modules) {
        if (!module->counted_count ||
            intern_find(counted, mark_of(module, true).text, HASH_DIGITS) != NO_ID)
            continue;
        module->function_count = module->counted_count = 0;
        forgets[module - draft->modules.items] = true;
    }
    VEC_FOREACH (function, draft->functions)
        if (forgets[function->module] &&
            draft->modules.items[function->module].origin != ORIGIN_HOOKED)
            function->is_counted = false;
    VEC_FOREACH (module, resolver->modules)
        if (forgets[module->id])
            count_by_hooks_alone(draft, module);
}

void settle_counted_modules(const struct resolver *resolver, struct profile *profile)
{
    SCOPED(intern_deinit) struct intern counted = {0};
    VEC_FOREACH (process, profile->processes)
        for (const char *mark = process->module_marks; *mark; mark += MARK_SIZE)
            if (mark[HASH_DIGITS] == COUNTED)
                intern_add(&counted, mark, HASH_DIGITS);
    VEC_FOREACH (process, profile->processes) {
        struct loss loss = {process - profile->processes.items, NO_ID, LOSS_PARTLY_COUNTED};
        for (const char *mark = process->module_marks; *mark; mark += MARK_SIZE)
            loss.count +=
                mark[HASH_DIGITS] == UNCOUNTED && intern_find(&counted, mark, HASH_DIGITS) != NO_ID;
        if (loss.count)
            VEC_PUSH(profile->losses, loss);
    }
    forget_counting(resolver, &counted);
}
