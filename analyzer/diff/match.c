/* Decides which functions of two builds are the same.
 *
 * Functions with one module and one symbol stem form a family, and those of a family that share a
 * side and a source file form a member. Nearly every family has one member on each side, which are
 * paired whatever their files. Static namesakes are paired by the longest common ending of their
 * paths, since the two builds may have been made in different folders. */
#include "analyzer/analysis/names.h"
#include "analyzer/diff/diff.h"
#include "base/file.h"

#include <ctype.h>
#include <limits.h>

enum { MOST_COMPONENTS = 16 };

struct family {
    bool lacks_file; /* then its namesakes cannot be told apart, and count as one */
    uint32_t members[DIFF_SIDES];
};

struct member {
    enum diff_side side;
    uint32_t family, function, partner, row;
    const char *file;
};

/* The members of a family whose paths have one ending. */
struct candidates {
    uint32_t count[DIFF_SIDES], member[DIFF_SIDES];
};

struct matcher {
    struct diff *diff;
    struct intern module_keys, family_keys, member_keys;
    id_vec modules[DIFF_SIDES]; /* each module's key */
    VEC(bool) is_rebuilt;       /* by that key */
    VEC(struct family) families;
    VEC(struct member) members;
    VEC(char) key;
};

static void matcher_deinit(struct matcher *matcher)
{
    intern_deinit(&matcher->module_keys);
    intern_deinit(&matcher->family_keys);
    intern_deinit(&matcher->member_keys);
    vec_deinit(&matcher->modules[DIFF_OLD]);
    vec_deinit(&matcher->modules[DIFF_NEW]);
    vec_deinit(&matcher->is_rebuilt);
    vec_deinit(&matcher->families);
    vec_deinit(&matcher->members);
    vec_deinit(&matcher->key);
}

static bool is_clone_suffix(const char *text, size_t length)
{
    static const char *const words[] = {"constprop", "isra",     "part",       "cold",
                                        "clone",     "lto_priv", "localalias", "llvm",
                                        "__uniq",    "_omp_fn",  "specialized"};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (strlen(words[i]) == length && !memcmp(text, words[i], length))
            return true;
    return length && strspn(text, "0123456789") == length;
}

size_t diff_stem_length(const char *symbol)
{
    size_t length = strlen(symbol);
    for (const char *dot; (dot = memrchr(symbol, '.', length)) && dot > symbol;
         length = dot - symbol)
        if (!is_clone_suffix(dot + 1, symbol + length - dot - 1))
            break;
    return length;
}

static uint32_t intern_pair(struct matcher *matcher, struct intern *table, uint32_t number,
                            const char *text, size_t length)
{
    VEC_RESERVE(matcher->key, sizeof number + length);
    memcpy(matcher->key.items, &number, sizeof number);
    memcpy(matcher->key.items + sizeof number, text, length);
    return intern_add(table, matcher->key.items, sizeof number + length);
}

/* A library keeps its identity from libz.so.1.2.13 to libz.so.1.3. */
static void name_modules(struct matcher *matcher, enum diff_side side)
{
    VEC_FOREACH (module, matcher->diff->sides[side].profile->modules) {
        const char *version = strstr(module->name, ".so.");
        size_t length = version && isdigit((unsigned char)version[4])
                            ? (size_t)(version - module->name) + strlen(".so")
                            : strlen(module->name);
        VEC_PUSH(matcher->modules[side], intern_add(&matcher->module_keys, module->name, length));
    }
}

/* The key of the one executable that the other side lacks; NO_ID if there are none or several. */
static uint32_t lone_executable(const struct matcher *matcher, enum diff_side side)
{
    SCOPED(free_pointer) bool *is_shared = xcalloc(intern_count(&matcher->module_keys), 1);
    VEC_FOREACH (key, matcher->modules[!side])
        is_shared[*key] = true;
    uint32_t lone = NO_ID;
    VEC_FOREACH (process, matcher->diff->sides[side].profile->processes) {
        const char *name = process_name(process);
        uint32_t key = intern_find(&matcher->module_keys, name, strlen(name));
        if (key == NO_ID || is_shared[key] || key == lone)
            continue;
        if (lone != NO_ID)
            return NO_ID;
        lone = key;
    }
    return lone;
}

/* People keep two builds side by side as app-old and app-new. */
static void pair_renamed_executable(struct matcher *matcher)
{
    uint32_t old = lone_executable(matcher, DIFF_OLD), new = lone_executable(matcher, DIFF_NEW);
    VEC_FOREACH (key, matcher->modules[DIFF_OLD])
        if (*key == old && new != NO_ID)
            *key = new;
}

/* Nameless functions are known by their addresses, which mean nothing in another build. */
static void find_rebuilt_modules(struct matcher *matcher)
{
    const struct profile *old = matcher->diff->sides[DIFF_OLD].profile;
    SCOPED(vec_deinit) string_vec builds = {0};
    VEC_RESIZE(builds, intern_count(&matcher->module_keys));
    VEC_RESIZE(matcher->is_rebuilt, builds.count);
    VEC_FOREACH (module, old->modules) {
        const char **build =
            &builds.items[matcher->modules[DIFF_OLD].items[module - old->modules.items]];
        *build = *build ? "" : module->build_id; /* two builds on one side match no other */
    }
    const struct profile *new = matcher->diff->sides[DIFF_NEW].profile;
    VEC_FOREACH (module, new->modules) {
        uint32_t key = matcher->modules[DIFF_NEW].items[module - new->modules.items];
        const char *build = builds.items[key];
        matcher->is_rebuilt.items[key] |=
            build && (!*build || strcmp(build, module->build_id) != 0);
    }
}

struct code_address {
    uint64_t module, address;
};

static struct code_address address_of(const struct matcher *matcher, enum diff_side side,
                                      const struct function *function)
{
    return (struct code_address){matcher->modules[side].items[function->module], function->address};
}

/* One build may have had its debug file for only one of the profiles. */
static void borrow_names(struct matcher *matcher, enum diff_side side)
{
    struct profile *own = matcher->diff->sides[side].profile;
    SCOPED(intern_deinit) struct intern addresses = {0};
    SCOPED(vec_deinit) VEC(struct function *) nameless = {0};
    VEC_FOREACH (function, own->functions) {
        struct code_address key = address_of(matcher, side, function);
        if (function->kind == FUNCTION_NAMELESS && !matcher->is_rebuilt.items[key.module] &&
            intern_add(&addresses, &key, sizeof key) == nameless.count)
            VEC_PUSH(nameless, function);
    }
    if (!nameless.count)
        return;
    VEC_FOREACH (named, matcher->diff->sides[!side].profile->functions) {
        struct code_address key = address_of(matcher, !side, named);
        uint32_t id = intern_find(&addresses, &key, sizeof key);
        if (id == NO_ID || named->kind != FUNCTION_COMPILED)
            continue;
        nameless.items[id]->name = named->name;
        nameless.items[id]->symbol = named->symbol;
        nameless.items[id]->kind = FUNCTION_COMPILED;
    }
}

/* What a function is compared as. */
static struct function compared_function(const struct matcher *matcher, enum diff_side side,
                                         uint32_t id)
{
    struct function function = matcher->diff->sides[side].profile->functions.items[id];
    if (function.kind != FUNCTION_NAMELESS ||
        !matcher->is_rebuilt.items[matcher->modules[side].items[function.module]])
        return function;
    const char *name = placeholder_name(FUNCTION_UNKNOWN);
    return (struct function){name, name, function.module, NO_ID, .kind = FUNCTION_UNKNOWN};
}

/* Until the rows are made, row_by_function holds each function's family, and then its member. */
static void find_families(struct matcher *matcher, enum diff_side side)
{
    struct diff_profile *input = &matcher->diff->sides[side];
    for (uint32_t id = 0; id < input->profile->functions.count; id++) {
        struct function function = compared_function(matcher, side, id);
        uint32_t family = intern_pair(matcher, &matcher->family_keys,
                                      matcher->modules[side].items[function.module],
                                      function.symbol, diff_stem_length(function.symbol));
        VEC_RESIZE(matcher->families, intern_count(&matcher->family_keys));
        matcher->families.items[family].lacks_file |= function.file == NO_ID;
        VEC_PUSH(input->row_by_function, family);
    }
}

static const char *file_of(const struct profile *profile, const struct function *function)
{
    return function->file == NO_ID ? NULL : profile->files.items[function->file].path;
}

static void find_members(struct matcher *matcher, enum diff_side side)
{
    struct diff_profile *input = &matcher->diff->sides[side];
    for (uint32_t id = 0; id < input->profile->functions.count; id++) {
        const struct function *function = &input->profile->functions.items[id];
        uint32_t *slot = &input->row_by_function.items[id];
        struct family *family = &matcher->families.items[*slot];
        uint32_t key[] = {side, *slot, family->lacks_file ? NO_ID : function->file};
        uint32_t member = intern_add(&matcher->member_keys, key, sizeof key);
        if (member == matcher->members.count) {
            VEC_PUSH(matcher->members,
                     {side, *slot, id, NO_ID, NO_ID, file_of(input->profile, function)});
            family->members[side]++;
        }
        *slot = member;
    }
}

/* Pairs the single members whose paths end in the same components, where that is unambiguous. */
static void pair_by_ending(struct matcher *matcher, unsigned components)
{
    SCOPED(intern_deinit) struct intern keys = {0};
    SCOPED(vec_deinit) VEC(struct candidates) bins = {0};
    VEC_FOREACH (member, matcher->members) {
        const struct family *family = &matcher->families.items[member->family];
        if (member->partner != NO_ID || !family->members[!member->side])
            continue;
        const char *ending = path_ending(member->file ?: "", components);
        uint32_t bin = intern_pair(matcher, &keys, member->family, ending, strlen(ending));
        VEC_RESIZE(bins, intern_count(&keys));
        bins.items[bin].count[member->side]++;
        bins.items[bin].member[member->side] = member - matcher->members.items;
    }
    VEC_FOREACH (bin, bins) {
        if (bin->count[DIFF_OLD] == 1 && bin->count[DIFF_NEW] == 1) {
            matcher->members.items[bin->member[DIFF_OLD]].partner = bin->member[DIFF_NEW];
            matcher->members.items[bin->member[DIFF_NEW]].partner = bin->member[DIFF_OLD];
        }
    }
}

static const char *name_without_clone(struct diff *diff, const struct function *function)
{
    size_t stem = diff_stem_length(function->symbol);
    if (!function->symbol[stem])
        return function->name;
    char *name = arena_copy(&diff->strings, function->name, strlen(function->name) + 1);
    if (strcmp(function->name, function->symbol) != 0)
        return name_without(function->name, NAME_CLONE, name);
    name[stem] = 0;
    return name;
}

/* The new side's members come last, and so give a shared row its names. */
static void make_row(struct matcher *matcher, struct member *member)
{
    struct diff *diff = matcher->diff;
    if (member->partner != NO_ID && member->side == DIFF_NEW) {
        member->row = matcher->members.items[member->partner].row;
    } else {
        member->row = diff->rows.count;
        VEC_PUSH(diff->rows, {0});
    }
    const struct profile *profile = diff->sides[member->side].profile;
    struct function function = compared_function(matcher, member->side, member->function);
    const struct family *family = &matcher->families.items[member->family];
    struct diff_row *row = &diff->rows.items[member->row];
    row->name = name_without_clone(diff, &function);
    row->kind = function.kind;
    row->module = profile->modules.items[function.module].name;
    row->file = member->file ?: row->file;
    row->has_namesake = family->members[DIFF_OLD] > 1 || family->members[DIFF_NEW] > 1;
}

void diff_match(struct diff *diff)
{
    SCOPED(matcher_deinit) struct matcher matcher = {diff};
    name_modules(&matcher, DIFF_OLD);
    name_modules(&matcher, DIFF_NEW);
    pair_renamed_executable(&matcher);
    find_rebuilt_modules(&matcher);
    borrow_names(&matcher, DIFF_OLD);
    borrow_names(&matcher, DIFF_NEW);
    find_families(&matcher, DIFF_OLD);
    find_families(&matcher, DIFF_NEW);
    find_members(&matcher, DIFF_OLD);
    find_members(&matcher, DIFF_NEW);
    pair_by_ending(&matcher, 0);
    pair_by_ending(&matcher, UINT_MAX);
    for (unsigned components = MOST_COMPONENTS; components; components--)
        pair_by_ending(&matcher, components);
    VEC_FOREACH (member, matcher.members)
        make_row(&matcher, member);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        VEC_FOREACH (slot, diff->sides[side].row_by_function)
            *slot = matcher.members.items[*slot].row;
}
