/* The store has one writer, which needs the threads in order. So workers derive batches of threads
 * side by side into a ring, and whoever finds the next batch ready and nobody writing goes on
 * writing until it catches up. That way no worker waits to be woken. */
#include "analyzer/merge/emit.h"

#include "analyzer/merge/apportion.h"
#include "analyzer/store/write.h"
#include "base/parallel.h"
#include "model/validate.h"

#include <sys/param.h>

enum {
    BATCH_ROWS = 20000,
    LEAST_ROWS_OF_A_THREAD = 50,
    RING_SIZE = 16,
    BYTES_FOR_A_WORKER = 1 << 16
};

struct worker {
    struct observations observations, waits;
};

struct batch {
    VEC(struct thread_rows) threads;
    struct error error;
    bool is_ready;
};

struct emission {
    struct collector *collector;
    const struct profile *profile;
    const struct id_map *map;
    const struct apportionment *plan;
    struct store_writer *writer;
    struct worker *workers;
    id_vec batch_starts; /* and last, the number of threads */
    struct batch ring[RING_SIZE];
    pthread_cond_t batch_written;
    size_t written;
    bool is_writing;
    atomic_bool failed;
    struct error *error; /* set only by whoever is writing */
};

static void make_batches(const struct registry *registry, id_vec *starts)
{
    size_t rows = BATCH_ROWS;
    VEC_FOREACH (entry, registry->threads) {
        if (rows >= BATCH_ROWS) {
            VEC_PUSH(*starts, entry - registry->threads.items);
            rows = 0;
        }
        rows += LEAST_ROWS_OF_A_THREAD + entry->halves[RUNNING_HALF].where.rows +
                entry->halves[WAITING_HALF].where.rows;
    }
    VEC_PUSH(*starts, registry->threads.count);
}

/* Leaves both halves in worker->observations, with draft ids. */
static bool read_thread(const struct collector *collector, uint32_t thread, struct worker *worker,
                        struct error *error)
{
    const struct thread_half *halves = collector->registry.threads.items[thread].halves;
    if (!spill_read(&collector->spill, &halves[RUNNING_HALF].where, &worker->observations, error) ||
        !spill_read(&collector->spill, &halves[WAITING_HALF].where, &worker->waits, error))
        return false;
    VEC_FOREACH (sample, worker->waits.samples)
        observations_add_sample(&worker->observations, &worker->waits, *sample);
    return true;
}

static void derive_batch(struct emission *emission, unsigned worker, size_t index)
{
    const uint32_t *starts = emission->batch_starts.items + index;
    struct batch *batch = &emission->ring[index % RING_SIZE];
    struct observations *observations = &emission->workers[worker].observations;
    VEC_RESIZE(batch->threads, MAX(batch->threads.count, starts[1] - starts[0]));
    for (uint32_t thread = starts[0]; thread < starts[1] && !emission->failed; thread++) {
        if (!read_thread(emission->collector, thread, &emission->workers[worker], &batch->error))
            return;
        map_observations(emission->map, observations);
        observations_normalize(observations);
        apportion_time(emission->plan, emission->profile, thread, observations);
        store_writer_prepare(emission->writer, worker, thread, observations,
                             &batch->threads.items[thread - starts[0]]);
    }
}

static void write_batch(struct emission *emission, size_t index)
{
    const struct collector *collector = emission->collector;
    const uint32_t *starts = emission->batch_starts.items + index;
    const struct batch *batch = &emission->ring[index % RING_SIZE];
    if (batch->error.message && !atomic_exchange(&emission->failed, true))
        *emission->error =
            (struct error){xstrdup(batch->error.message), xstrdup(batch->error.cure)};
    for (uint32_t thread = starts[0]; thread < starts[1] && !emission->failed; thread++)
        emission->failed = !store_writer_add(
            emission->writer, thread, &batch->threads.items[thread - starts[0]], emission->error);
    if (collector->options->progress)
        collector->options->progress(MERGE_WRITING, starts[1], collector->registry.threads.count);
}

static void wait_for_room(struct emission *emission, size_t index)
{
    HOLD(&emission->collector->lock);
    while (index >= emission->written + RING_SIZE)
        pthread_cond_wait(&emission->batch_written, &emission->collector->lock);
}

static void emit_batch(void *context, size_t index, unsigned worker)
{
    struct emission *emission = context;
    pthread_mutex_t *lock = &emission->collector->lock;
    wait_for_room(emission, index);
    derive_batch(emission, worker, index);
    HOLD(lock);
    emission->ring[index % RING_SIZE].is_ready = true;
    while (!emission->is_writing && emission->ring[emission->written % RING_SIZE].is_ready) {
        emission->is_writing = true;
        pthread_mutex_unlock(lock);
        write_batch(emission, emission->written);
        pthread_mutex_lock(lock);
        emission->is_writing = emission->ring[emission->written++ % RING_SIZE].is_ready = false;
        pthread_cond_broadcast(&emission->batch_written);
    }
}

static void emission_deinit(struct emission *emission)
{
    for (unsigned index = 0; index < emission->collector->workers; index++) {
        observations_deinit(&emission->workers[index].observations);
        observations_deinit(&emission->workers[index].waits);
    }
    free(emission->workers);
    for (struct batch *batch = emission->ring; batch < emission->ring + RING_SIZE; batch++) {
        VEC_FOREACH (rows, batch->threads)
            thread_rows_deinit(rows);
        vec_deinit(&batch->threads);
        error_deinit(&batch->error);
    }
    vec_deinit(&emission->batch_starts);
}

struct marking {
    const struct collector *collector;
    const struct profile *profile;
    struct numbering *numbering;
    struct marker {
        struct observations draft;
        struct error error;
    } * markers; /* by worker */
};

static void mark_thread(void *context, size_t thread, unsigned worker)
{
    const struct marking *marking = context;
    const struct registry_thread *entry = &marking->collector->registry.threads.items[thread];
    struct marker *own = &marking->markers[worker];
    for (enum half half = 0; half < HALF_COUNT; half++)
        if (spill_read(&marking->collector->spill, &entry->halves[half].where, &own->draft,
                       &own->error))
            numbering_use_observations(
                marking->numbering, &own->draft,
                process_is_estimated(process_of_thread(marking->profile, thread)));
    numbering_use_function(marking->numbering, entry->thread.start_function);
}

static bool mark_threads(const struct collector *collector, const struct profile *profile,
                         struct numbering *numbering, struct error *error)
{
    SCOPED(free_pointer) struct marker *markers = xcalloc(collector->workers, sizeof *markers);
    bool is_read = true;
    unsigned workers = collector->spill.size < BYTES_FOR_A_WORKER ? 1 : collector->workers;
    parallel_for(profile->threads.count, workers, mark_thread,
                 &(struct marking){collector, profile, numbering, markers});
    for (struct marker *own = markers; own < markers + collector->workers; own++) {
        observations_deinit(&own->draft);
        if (own->error.message) {
            error_deinit(error);
            *error = own->error;
            is_read = false;
        }
    }
    return is_read;
}

/* The catalog also holds what only superseded snapshots and runs that were left out need. */
static bool number_catalog(struct collector *collector, const struct apportionment *plan,
                           struct numbering *numbering, struct profile *profile,
                           struct error *error)
{
    numbering_init(numbering, &collector->catalog);
    apportionment_use(plan, numbering);
    if (!mark_threads(collector, profile, numbering, error))
        return false;
    numbering_finish(numbering, &collector->catalog, profile);
    catalog_drop_places(&collector->catalog);
    VEC_FOREACH (thread, profile->threads)
        thread->start_function = mapped(&numbering->map.functions, thread->start_function);
    return true;
}

static bool validate(const struct profile *profile, const char *store, struct error *error)
{
    const char *fault = profile_fault(profile);
    if (!fault)
        return true;
    error_set(error, "%s: not written: the inputs contradict each other: %s", store, fault);
    return error_set_cure(error, "merge fewer of them, to find the one that is damaged");
}

bool emit_store(struct collector *collector, struct profile *profile, struct error *error)
{
    SCOPED(apportionment_deinit) struct apportionment plan = {0};
    SCOPED(numbering_deinit) struct numbering numbering = {0};
    const char *path = collector->options->store;
    unsigned workers = MIN(collector->workers, RING_SIZE);
    apportionment_init(&plan, profile, &collector->registry, &collector->catalog);
    if (!number_catalog(collector, &plan, &numbering, profile, error) ||
        !validate(profile, path, error) ||
        !apportionment_finish(&plan, &numbering.map, &collector->registry, &collector->spill,
                              error))
        return false;
    SCOPED(store_writer_destroy_scoped)
    struct store_writer *writer = store_writer_create(path, profile, workers, error);
    if (!writer)
        return false;
    SCOPED(emission_deinit)
    struct emission emission = {collector,
                                profile,
                                &numbering.map,
                                &plan,
                                writer,
                                xcalloc(collector->workers, sizeof(struct worker)),
                                .batch_written = PTHREAD_COND_INITIALIZER,
                                .error = error};
    make_batches(&collector->registry, &emission.batch_starts);
    parallel_for(emission.batch_starts.count - 1, workers, emit_batch, &emission);
    return !emission.failed && store_writer_commit(writer, error);
}
