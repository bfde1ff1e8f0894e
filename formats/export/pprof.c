/* pprof's profile.proto, compressed with gzip.
 *
 * A sample has two values, calls and CPU time, of which one is zero. Time comes with its whole
 * stack. Calls are counted by arc, so they come with two frames: the callee and its caller. */
#include "formats/export/call_lines.h"
#include "formats/export/export.h"
#include "formats/export/packer.h"

enum profile_field {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_SAMPLE_TYPE,
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { MAPPING_HAS_FILES = 8, MAPPING_HAS_LINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_LINE };
enum { WIRE_NUMBER = 0, WIRE_SIZED = 2, WIRE_BITS = 3 };

struct pprof {
    const struct export_input *input;
    const struct profile *profile;
    struct packer packer;
    byte_vec message, part; /* scratch for a field of the profile, and for a field of that */
    byte_vec thread_labels;
    struct intern strings;
    /* A location's id is one more than its index here: functions come first, then sites. */
    VEC(bool) used_locations;
    struct intern functions; /* pprof has one for each function and file */
    struct costs costs;
    call_line_vec call_lines;
    VEC(uint64_t) calls_without_caller; /* by function */
};

static void pprof_deinit(struct pprof *pprof)
{
    packer_deinit(&pprof->packer);
    vec_deinit(&pprof->message);
    vec_deinit(&pprof->part);
    vec_deinit(&pprof->thread_labels);
    intern_deinit(&pprof->strings);
    vec_deinit(&pprof->used_locations);
    intern_deinit(&pprof->functions);
    costs_deinit(&pprof->costs);
    vec_deinit(&pprof->call_lines);
    vec_deinit(&pprof->calls_without_caller);
}

static void put_number(byte_vec *message, unsigned field, uint64_t number)
{
    pack_number(message, field << WIRE_BITS | WIRE_NUMBER);
    pack_number(message, number);
}

static void put_string(struct pprof *pprof, byte_vec *message, unsigned field, const char *text)
{
    put_number(message, field, intern_add_string(&pprof->strings, text));
}

/* Empties `part`. */
static void put_part(byte_vec *message, unsigned field, byte_vec *part)
{
    pack_number(message, field << WIRE_BITS | WIRE_SIZED);
    pack_sized(message, part->items, part->count);
    part->count = 0;
}

static void finish_message(struct pprof *pprof, enum profile_field field)
{
    put_part(&pprof->packer.plain, field, &pprof->message);
    packer_drain(&pprof->packer);
}

static void add_text_label(struct pprof *pprof, const char *key, const char *text)
{
    if (!*text)
        return;
    put_string(pprof, &pprof->part, LABEL_KEY, key);
    put_string(pprof, &pprof->part, LABEL_TEXT, text);
    put_part(&pprof->thread_labels, SAMPLE_LABEL, &pprof->part);
}

/* Without a unit, pprof would drop rank 0 as an empty label. */
static void add_number_label(struct pprof *pprof, const char *key, int64_t number)
{
    put_string(pprof, &pprof->part, LABEL_KEY, key);
    put_number(&pprof->part, LABEL_NUMBER, number);
    put_string(pprof, &pprof->part, LABEL_UNIT, "count");
    put_part(&pprof->thread_labels, SAMPLE_LABEL, &pprof->part);
}

static void set_thread_labels(struct pprof *pprof, const struct thread *thread)
{
    const struct process *process = &pprof->profile->processes.items[thread->process];
    pprof->thread_labels.count = 0;
    add_text_label(pprof, "thread",
                   pprof->input->thread_labels.items[thread - pprof->profile->threads.items]);
    add_text_label(pprof, "process", lbasename(process->executable));
    add_text_label(pprof, "host", process->host);
    add_text_label(pprof, "paths", process->estimated ? "estimated" : "");
    if (thread->tid)
        add_number_label(pprof, "tid", thread->tid);
    if (process->pid)
        add_number_label(pprof, "pid", process->pid);
    if (process->rank != NO_RANK)
        add_number_label(pprof, "rank", process->rank);
}

/* Frames are added innermost first. */
static void add_frame(struct pprof *pprof, uint32_t function, uint32_t site)
{
    size_t index = site == NO_ID ? function : pprof->profile->functions.count + site;
    pprof->used_locations.items[index] = true;
    pack_number(&pprof->part, index + 1);
}

static void finish_sample(struct pprof *pprof, uint64_t calls, int64_t ns)
{
    VEC_RESIZE(pprof->message, pprof->thread_labels.count);
    if (pprof->message.count)
        memcpy(pprof->message.items, pprof->thread_labels.items, pprof->message.count);
    put_part(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
    pack_number(&pprof->part, calls);
    pack_number(&pprof->part, ns);
    put_part(&pprof->message, SAMPLE_VALUES, &pprof->part);
    finish_message(pprof, PROFILE_SAMPLE);
}

static void write_time_samples(struct pprof *pprof)
{
    VEC_FOREACH (cost, pprof->costs.stacks) {
        const struct stack *stack = &pprof->profile->stacks.items[cost->stack];
        for (uint32_t depth = stack->depth; depth--;)
            add_frame(pprof, pprof->profile->frames.items[stack->first_frame + depth],
                      depth + 1 == stack->depth ? cost->site : NO_ID);
        finish_sample(pprof, 0, cost->ns);
    }
}

static void write_call_samples(struct pprof *pprof)
{
    uint64_t *without_caller = pprof->calls_without_caller.items;
    VEC_FOREACH (cost, pprof->costs.functions)
        without_caller[cost->function] = cost->calls;
    call_lines_find(pprof->profile, &pprof->costs, &pprof->call_lines);
    VEC_FOREACH (line, pprof->call_lines) {
        const struct arc *arc = &pprof->profile->arcs.items[pprof->costs.arcs.items[line->arc].arc];
        if (!line->calls)
            continue;
        add_frame(pprof, arc->callee, NO_ID);
        add_frame(pprof, arc->caller, line->site);
        finish_sample(pprof, line->calls, 0);
        uint64_t *left = &without_caller[arc->callee];
        *left -= line->calls < *left ? line->calls : *left;
    }
    VEC_FOREACH (cost, pprof->costs.functions) {
        if (!without_caller[cost->function])
            continue;
        add_frame(pprof, cost->function, NO_ID);
        finish_sample(pprof, without_caller[cost->function], 0);
    }
}

static uint32_t function_id(struct pprof *pprof, uint32_t id, uint32_t file)
{
    uint32_t key[] = {id, file}, known = intern_count(&pprof->functions);
    uint32_t index = intern_add(&pprof->functions, key, sizeof key);
    if (index < known)
        return index + 1;
    const struct function *function = &pprof->profile->functions.items[id];
    const char *label = pprof->input->labels.items[id];
    put_number(&pprof->message, FUNCTION_ID, index + 1);
    put_string(pprof, &pprof->message, FUNCTION_NAME, label);
    /* pprof rewrites a name that equals its symbol, taking it for one not yet demangled. */
    if (strcmp(function->symbol, function->name) != 0)
        put_string(pprof, &pprof->message, FUNCTION_SYMBOL, function->symbol);
    if (file != NO_ID)
        put_string(pprof, &pprof->message, FUNCTION_FILE, pprof->profile->files.items[file].path);
    if (file == function->file)
        put_number(&pprof->message, FUNCTION_LINE, function->line);
    finish_message(pprof, PROFILE_FUNCTION);
    return index + 1;
}

/* A frame whose line is unknown stands on its function's first line. */
static struct site location_at(const struct profile *profile, size_t index)
{
    if (index >= profile->functions.count)
        return profile->sites.items[index - profile->functions.count];
    const struct function *function = &profile->functions.items[index];
    return (struct site){index, function->file, function->line};
}

static void write_locations(struct pprof *pprof)
{
    for (size_t index = 0; index < pprof->used_locations.count; index++) {
        if (!pprof->used_locations.items[index])
            continue;
        struct site site = location_at(pprof->profile, index);
        put_number(&pprof->part, LINE_FUNCTION, function_id(pprof, site.function, site.file));
        put_number(&pprof->part, LINE_NUMBER, site.line);
        put_number(&pprof->message, LOCATION_ID, index + 1);
        put_number(&pprof->message, LOCATION_MAPPING,
                   pprof->profile->functions.items[site.function].module + 1);
        put_part(&pprof->message, LOCATION_LINE, &pprof->part);
        finish_message(pprof, PROFILE_LOCATION);
    }
}

static void write_mapping(struct pprof *pprof, const struct module *module)
{
    put_number(&pprof->message, MAPPING_ID, module - pprof->profile->modules.items + 1);
    put_string(pprof, &pprof->message, MAPPING_FILE, module->path);
    put_string(pprof, &pprof->message, MAPPING_BUILD_ID, module->build_id);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
        put_number(&pprof->message, field, true);
    finish_message(pprof, PROFILE_MAPPING);
}

/* pprof takes the first mapping for the program. */
static void write_mappings(struct pprof *pprof, const char *executable)
{
    const struct module *program = NULL;
    VEC_FOREACH (module, pprof->profile->modules)
        if (!strcmp(module->path, executable))
            program = module;
    if (program)
        write_mapping(pprof, program);
    VEC_FOREACH (module, pprof->profile->modules)
        if (module != program)
            write_mapping(pprof, module);
}

static void write_value_type(struct pprof *pprof, enum profile_field field, const char *type,
                             const char *unit)
{
    put_string(pprof, &pprof->message, VALUE_TYPE, type);
    put_string(pprof, &pprof->message, VALUE_UNIT, unit);
    finish_message(pprof, field);
}

static void write_header(struct pprof *pprof)
{
    byte_vec *top = &pprof->packer.plain;
    const struct process *first = pprof->input->first_process;
    write_value_type(pprof, PROFILE_SAMPLE_TYPE, "calls", "count");
    write_value_type(pprof, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
    write_value_type(pprof, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
    put_string(pprof, top, PROFILE_DEFAULT_SAMPLE_TYPE, "cpu");
    put_number(top, PROFILE_PERIOD, first->tick_ns);
    put_number(top, PROFILE_TIME, first->started_ns);
    if (pprof->input->estimated)
        put_string(pprof, top, PROFILE_COMMENT,
                   "Paths under " ESTIMATED_FUNCTION " are " ESTIMATED_NOTE);
    write_mappings(pprof, first->executable);
}

bool pprof_write(const struct export_input *input, FILE *stream, struct error *error)
{
    const struct profile *profile = input->profile;
    SCOPED(pprof_deinit) struct pprof pprof = {input, profile};
    packer_init(&pprof.packer);
    VEC_RESIZE(pprof.used_locations, profile->functions.count + profile->sites.count);
    VEC_RESIZE(pprof.calls_without_caller, profile->functions.count);
    intern_add_string(&pprof.strings, ""); /* the format wants it first */
    write_header(&pprof);
    VEC_FOREACH (thread, profile->threads) {
        if (!thread->selected)
            continue;
        if (!export_read(input, thread - profile->threads.items, &pprof.costs, error))
            return false;
        set_thread_labels(&pprof, thread);
        write_time_samples(&pprof);
        write_call_samples(&pprof);
    }
    write_locations(&pprof);
    VEC_FOREACH (key, pprof.strings.keys) {
        pack_number(&pprof.packer.plain, PROFILE_STRING << WIRE_BITS | WIRE_SIZED);
        pack_text(&pprof.packer.plain, key->bytes);
    }
    packer_finish(&pprof.packer);
    fwrite(pprof.packer.compressed.items, 1, pprof.packer.compressed.count, stream);
    return true;
}
