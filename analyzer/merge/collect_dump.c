/* Dumps: finds their binaries, and resolves each thread's arcs and stacks. */
#include "analyzer/merge/collector.h"

#include "analyzer/merge/cxx_thread.h"
#include "analyzer/merge/module_marks.h"
#include "analyzer/merge/sleepers.h"
#include "model/timeline.h"

#include <sys/param.h>
#include <sys/stat.h>

enum question { OF_CALL, OF_JUMP, OF_STACK };

struct dump_reading {
    struct collector *collector;
    struct input *input;
    struct dump dump;
    id_vec modules; /* by the dump's index: the resolver's module */
    struct finder_scope scope;
    uint32_t scope_id;
    struct witness witness;
    bool has_sought_map;
    uint32_t map; /* the resolver's module for generated code, or NO_ID */
    VEC(struct call_place) frames;
    VEC(struct dump_address) key; /* for the memo */
};

static void dump_reading_deinit(struct dump_reading *reading)
{
    dump_deinit(&reading->dump);
    vec_deinit(&reading->modules);
    vec_deinit(&reading->scope.modules);
    witness_deinit(&reading->witness);
    vec_deinit(&reading->frames);
    vec_deinit(&reading->key);
}

static struct run run_of(const struct dump *dump, bool has_image)
{
    /* Each rank tells only its own CPU time. */
    return (struct run){dump->run,
                        dump->started_ns,
                        has_image ? dump->command : NULL,
                        dump->outcome.is_known,
                        dump->outcome.exit_status,
                        dump->outcome.wall_ns,
                        dump->rank == NO_RANK ? dump->outcome.cpu_ns : 0};
}

/* False if the dump is left out. */
static bool open_modules(struct dump_reading *reading, uint32_t run)
{
    struct collector *collector = reading->collector;
    const struct dump *dump = &reading->dump;
    struct finder *finder = &collector->finder;
    id_vec *scope = &reading->scope.modules;
    if (dump->executable_module != NO_ID && dump->modules.count)
        VEC_PUSH(*scope, finder_add(finder, &dump->modules.items[dump->executable_module]));
    VEC_FOREACH (library, dump->libraries)
        VEC_PUSH(*scope, finder_add(finder, library));
    size_t ordered_count = scope->count;
    VEC_FOREACH (module, dump->modules) {
        uint32_t id = finder_add(finder, module);
        VEC_PUSH(*scope, id);
        VEC_PUSH(reading->modules, finder_open(finder, id));
        const struct sought_module *sought = &finder->modules.items[id];
        bool is_left_out = sought->is_stale && collector->options->stale != STALE_KEEP;
        if (sought->problem.message) {
            VEC_PUSH(collector->troubled, {reading->input->index, run, id, is_left_out});
            reading->input->missing_binaries++;
        }
        if (is_left_out)
            return false;
        resolver_note_counted(&collector->resolver,
                              reading->modules.items[reading->modules.count - 1], module);
    }
    reading->scope_id =
        finder_finish_scope(finder, &reading->scope, ordered_count, dump->libraries.count);
    return true;
}

/* Returns the process, or NO_ID if the dump is stale or has only an outcome. */
static uint32_t enrol(struct dump_reading *reading)
{
    struct collector *collector = reading->collector;
    const struct dump *dump = &reading->dump;
    HOLD(&collector->lock);
    bool has_image = memcmp(&dump->image, &(struct uid){0}, sizeof dump->image) != 0;
    uint32_t run = registry_run(&collector->registry, run_of(dump, has_image));
    if (!has_image || !open_modules(reading, run))
        return NO_ID;
    SCOPED(free_pointer) char *marks = marks_of_dump(dump, &collector->resolver, &reading->modules);
    return registry_process(&collector->registry,
                            (struct process){
                                .uid = dump->image,
                                .parent_uid = dump->parent_image,
                                .run = run,
                                .pid = dump->pid,
                                .rank = dump->rank,
                                .host = dump->host,
                                .executable = dump->executable,
                                .command = dump->command,
                                .started_ns = dump->started_ns,
                                .tick_ns = dump->tick_ns,
                                .clock_cpu_ns = dump->process_cpu_ns,
                                .children_cpu_ns = dump->children_cpu_ns,
                                .teardown_ns = dump->teardown_ns,
                                .provenance = dump->version == 1 ? FROM_FIRST_DUMP : FROM_DUMP,
                                .module_marks = marks,
                            });
}

/* The process made its dump, so that file's owner is its user. */
static uint32_t generated_module(struct dump_reading *reading, uint64_t address)
{
    const struct dump *dump = &reading->dump;
    struct stat status;
    if (!reading->has_sought_map)
        reading->map =
            stat(reading->input->path, &status)
                ? NO_ID
                : finder_open_map(&reading->collector->finder, dump->host,
                                  &(struct map_writer){dump->pid, status.st_uid, dump->started_ns});
    reading->has_sought_map = true;
    const struct binary *map = resolver_binary(&reading->collector->resolver, reading->map);
    return map && binary_symbol_at(map, address) ? reading->map : NO_ID;
}

static struct place place_of(const struct dump_reading *reading, struct dump_address address)
{
    return (struct place){address.address, mapped(&reading->modules, address.module)};
}

/* After a call that never returns, the return address lies in the next function. */
static struct call_place call_before(struct dump_reading *reading, struct dump_address address)
{
    address.address -= !address.interrupted;
    struct place place = place_of(reading, address);
    if (place.module == NO_ID)
        place.module = generated_module(reading, place.address);
    return (struct call_place){place, address.interrupted ? LOCATION_INSTRUCTION : LOCATION_CALL};
}

static uint32_t resolve_stack(struct dump_reading *reading, const struct dump_stack *stack)
{
    if (!stack->depth)
        return catalog_placeholder_backtrace(&reading->collector->catalog, NO_ID,
                                             FUNCTION_UNSAMPLED);
    const struct dump_address *frames = reading->dump.frames.items + stack->first_frame;
    VEC_RESIZE(reading->frames, stack->depth);
    for (uint32_t depth = 0; depth < stack->depth; depth++)
        reading->frames.items[depth] = call_before(reading, frames[depth]);
    return resolve_backtrace(&reading->collector->resolver, reading->frames.items, stack->depth);
}

/* A dump's slices may differ in width, and their weights are in a unit of their own. */
static void add_slices(struct observations *observations, const struct dump_slice *slices,
                       size_t count, struct sample *sample)
{
    __uint128_t total = 0, sum = 0;
    unsigned bits = LEAST_SLICE_BITS;
    for (size_t at = 0; at < count; at++) {
        total += slices[at].weight;
        bits = MAX(bits, MIN(slices[at].width_bits, MOST_SLICE_BITS));
    }
    if (!total)
        return;
    sample->slice_bits = bits;
    sample->first_slice = observations->slices.count;
    sample->slice_count = count;
    for (int64_t at = 0, given_ns = 0; at < sample->slice_count; at++) {
        int64_t due_ns = proportion(sample->weight_ns, sum += slices[at].weight, total);
        VEC_PUSH(observations->slices, {slices[at].start_ns >> bits, due_ns - given_ns});
        given_ns = due_ns;
    }
}

/* Frames mean the same in any dump that has the same scope, once their modules are the resolver's.
 * Null for generated code, which is each process's own. */
static const void *make_key(struct dump_reading *reading, const struct dump_address *frames,
                            size_t depth, enum question question)
{
    if (!memo_is_useful(&reading->input->memo))
        return NULL;
    VEC_RESERVE(reading->key, depth + 1);
    struct dump_address *key = reading->key.items;
    key[depth] = (struct dump_address){question, reading->scope_id};
    for (size_t at = 0; at < depth; at++) {
        if (frames[at].module == NO_ID)
            return NULL;
        key[at] = frames[at];
        key[at].module = reading->modules.items[frames[at].module];
    }
    return key;
}

static void recall_stack(struct dump_reading *reading, const struct dump_stack *stack)
{
    struct observations *observations = &reading->input->observations;
    struct memo *memo = &reading->input->memo;
    bool has_object = stack->object.name || stack->object.address.address;
    const void *key = stack->depth && !has_object
                          ? make_key(reading, reading->dump.frames.items + stack->first_frame,
                                     stack->depth, OF_STACK)
                          : NULL;
    struct sample sample = {memo_recall(memo, key, (stack->depth + 1) * sizeof(struct dump_address),
                                        &memo->samples, observations->samples.count, stack),
                            stack->activity, NO_ID, .count = stack->samples,
                            .weight_ns = stack->weight_ns};
    if (stack->slice_count)
        add_slices(observations, reading->dump.slices.items + stack->first_slice,
                   stack->slice_count, &sample);
    VEC_PUSH(observations->samples, sample);
}

static void recall_arc(struct dump_reading *reading, const struct dump_arc *arc)
{
    struct observations *observations = &reading->input->observations;
    struct memo *memo = &reading->input->memo;
    const struct dump_address ends[] = {arc->from, arc->to};
    const void *key = make_key(reading, ends, 2, arc->is_jump ? OF_JUMP : OF_CALL);
    VEC_PUSH(observations->calls, {memo_recall(memo, key, sizeof ends + sizeof *ends, &memo->calls,
                                               observations->calls.count, arc),
                                   arc->calls});
}

static void recall_thread(struct dump_reading *reading, const struct dump_thread *thread)
{
    observations_clear(&reading->input->observations);
    memo_begin_thread(&reading->input->memo);
    VEC_FOREACH (arc, thread->arcs)
        if (arc->calls)
            recall_arc(reading, arc);
    VEC_FOREACH (stack, thread->stacks)
        if (stack->samples || stack->weight_ns)
            recall_stack(reading, stack);
}

static void add_placeholder(struct dump_reading *reading, enum function_kind kind, uint64_t samples,
                            int64_t weight_ns)
{
    if (samples || weight_ns)
        VEC_PUSH(reading->input->observations.samples,
                 {catalog_placeholder_backtrace(&reading->collector->catalog, NO_ID, kind),
                  ACTIVITY_USER, NO_ID, .count = samples, .weight_ns = weight_ns});
}

/* NO_ID if its count is not to be trusted. */
static uint32_t resolve_arc(struct dump_reading *reading, const struct dump_arc *arc)
{
    struct call_place from = call_before(reading, arc->from);
    from.kind = arc->is_jump ? LOCATION_JUMP : from.kind;
    struct resolver *resolver = &reading->collector->resolver;
    struct place to = call_before(reading, arc->to).place;
    return resolver_trusts_counts(resolver, to) ? resolve_call(resolver, from, to) : NO_ID;
}

static uint32_t keep_unless_in_doubt(struct dump_reading *reading, const struct memo_miss *miss,
                                     uint32_t answer)
{
    struct resolver *resolver = &reading->collector->resolver;
    if (!resolver->was_in_doubt)
        memo_keep(&reading->input->memo, miss, answer);
    resolver->was_in_doubt = false;
    return answer;
}

static void resolve_misses(struct dump_reading *reading)
{
    struct observations *observations = &reading->input->observations;
    VEC_FOREACH (miss, reading->input->memo.calls)
        observations->calls.items[miss->index].call =
            keep_unless_in_doubt(reading, miss, resolve_arc(reading, miss->question));
    if (reading->input->memo.calls.count)
        VEC_KEEP_IF(observations->calls, call, call->call != NO_ID);
    VEC_FOREACH (miss, reading->input->memo.samples) {
        const struct dump_stack *stack = miss->question;
        struct sample *sample = &observations->samples.items[miss->index];
        sample->backtrace = keep_unless_in_doubt(reading, miss, resolve_stack(reading, stack));
        sample->object = resolve_object(&reading->collector->resolver, stack->object.name,
                                        place_of(reading, stack->object.address));
    }
}

/* Fills the input's observations and returns the start function. */
static uint32_t resolve_thread(struct dump_reading *reading, const struct dump_thread *thread)
{
    struct resolver *resolver = &reading->collector->resolver;
    recall_thread(reading, thread);
    HOLD(&reading->collector->lock);
    bool has_witness = witness_call(&reading->witness, &reading->dump, thread, &reading->modules);
    resolver_enter(resolver, &reading->scope.link, reading->scope_id,
                   has_witness ? &reading->witness : NULL);
    resolve_misses(reading);
    resolver_leave(resolver);
    add_placeholder(reading, FUNCTION_PROFILER, thread->profiler_samples,
                    thread->profiler_weight_ns);
    add_placeholder(reading, FUNCTION_PAUSED, thread->paused_samples, thread->paused_weight_ns);
    if (thread->starts_in_main)
        return resolve_named(resolver, mapped(&reading->modules, reading->dump.executable_module),
                             "main");
    uint32_t given = cxx_thread_function(&resolver->catalog->draft, &reading->input->observations);
    if (given != NO_ID)
        return given;
    return thread->start.address ? resolve_function(resolver, place_of(reading, thread->start))
                                 : NO_ID;
}

static bool add_thread(struct dump_reading *reading, uint32_t process,
                       const struct dump_thread *recorded, struct error *error)
{
    struct thread thread = {
        .process = process,
        .start_function = resolve_thread(reading, recorded),
        .serial = recorded->serial,
        .tid = recorded->tid,
        .name = recorded->name,
        .started_ns = recorded->started_ns,
        .cpu_ns = recorded->cpu_ns,
        .wall_ns = recorded->wall_ns,
        .system_ns = recorded->system_ns,
        .runnable_ns = recorded->runnable_ns,
        .sampler = recorded->sampler,
        .profiler_ns = recorded->profiler_ns,
        .unsampled_ns = recorded->unsampled_ns,
    };
    timeline_limit(&reading->input->observations, recorded->wall_ns, reading->dump.rank);
    reading->input->losses.count = 0;
    VEC_FOREACH (loss, recorded->losses)
        VEC_PUSH(reading->input->losses, {.kind = loss->kind, .count = loss->count});
    return collect_thread(reading->collector, reading->input, thread, error);
}

bool collect_dump(struct collector *collector, struct input *input, struct error *error)
{
    size_t offset = 0;
    do {
        SCOPED(dump_reading_deinit) struct dump_reading reading = {collector, input};
        if (!dump_parse_at(&reading.dump, input->bytes.items, input->bytes.count, offset,
                           input->path, error))
            return false;
        extend_sleepers(&reading.dump, input->path);
        uint32_t process = enrol(&reading);
        VEC_FOREACH (thread, reading.dump.threads)
            if (process != NO_ID && !add_thread(&reading, process, thread, error))
                return false;
        offset = reading.dump.next;
    } while (offset);
    return true;
}
