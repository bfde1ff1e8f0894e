/* SQLite has one writer and is fastest with sorted rows. So workers derive batches of threads side
 * by side into a ring, and whoever finds the next batch ready and nobody writing goes on writing
 * until it catches up. The writer is the slower part, and this way it never waits to be woken. */
#include "analyzer/merge/emit.h"

#include "analyzer/merge/derive.h"
#include "analyzer/store/write.h"
#include "base/parallel.h"

#include <sys/param.h>

enum { BATCH_ROWS = 20000, LEAST_ROWS_OF_A_THREAD = 50, RING_SIZE = 16 };

struct worker {
    struct deriver deriver;
    struct costs draft;
};

struct batch {
    VEC(struct costs) costs;
    struct error error;
    bool is_ready;
};

struct emission {
    struct intake *intake;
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

static void make_batches(const struct roster *roster, id_vec *starts)
{
    size_t rows = BATCH_ROWS;
    VEC_FOREACH (entry, roster->threads) {
        if (rows >= BATCH_ROWS) {
            VEC_PUSH(*starts, entry - roster->threads.items);
            rows = 0;
        }
        rows += LEAST_ROWS_OF_A_THREAD + spilled_rows(&entry->costs);
    }
    VEC_PUSH(*starts, roster->threads.count);
}

static void derive_batch(struct emission *emission, struct worker *worker, size_t index)
{
    const struct intake *intake = emission->intake;
    const uint32_t *starts = emission->batch_starts.items + index;
    struct batch *batch = &emission->ring[index % RING_SIZE];
    VEC_RESIZE(batch->costs, MAX(batch->costs.count, starts[1] - starts[0]));
    for (uint32_t thread = starts[0]; thread < starts[1] && !emission->failed; thread++) {
        if (!spill_read(&intake->spill, &intake->roster.threads.items[thread].costs, &worker->draft,
                        &batch->error))
            return;
        derive_costs(&worker->deriver, thread, &worker->draft,
                     &batch->costs.items[thread - starts[0]]);
    }
}

static void write_batch(struct emission *emission, size_t index)
{
    const struct intake *intake = emission->intake;
    const uint32_t *starts = emission->batch_starts.items + index;
    const struct batch *batch = &emission->ring[index % RING_SIZE];
    if (batch->error.message && !atomic_exchange(&emission->failed, true))
        *emission->error =
            (struct error){xstrdup(batch->error.message), xstrdup(batch->error.cure)};
    for (uint32_t thread = starts[0]; thread < starts[1] && !emission->failed; thread++)
        emission->failed = !store_writer_add(
            emission->writer, thread, &batch->costs.items[thread - starts[0]], emission->error);
    if (intake->options->progress)
        intake->options->progress(MERGE_WRITING, starts[1], intake->roster.threads.count);
}

static void wait_for_room(struct emission *emission, size_t index)
{
    HOLD(&emission->intake->lock);
    while (index >= emission->written + RING_SIZE)
        pthread_cond_wait(&emission->batch_written, &emission->intake->lock);
}

static void emit_batch(void *context, size_t index, unsigned worker)
{
    struct emission *emission = context;
    pthread_mutex_t *lock = &emission->intake->lock;
    wait_for_room(emission, index);
    derive_batch(emission, &emission->workers[worker], index);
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
    for (unsigned index = 0; index < emission->intake->jobs; index++) {
        deriver_deinit(&emission->workers[index].deriver);
        costs_deinit(&emission->workers[index].draft);
    }
    free(emission->workers);
    for (struct batch *batch = emission->ring; batch < emission->ring + RING_SIZE; batch++) {
        VEC_FOREACH (costs, batch->costs)
            costs_deinit(costs);
        vec_deinit(&batch->costs);
        error_deinit(&batch->error);
    }
    vec_deinit(&emission->batch_starts);
}

static bool emit_threads(struct intake *intake, struct deriver model, struct store_writer *writer,
                         struct error *error)
{
    SCOPED(emission_deinit)
    struct emission emission = {intake, writer, xcalloc(intake->jobs, sizeof(struct worker)),
                                .batch_written = PTHREAD_COND_INITIALIZER, .error = error};
    for (unsigned index = 0; index < intake->jobs; index++)
        emission.workers[index].deriver = model;
    make_batches(&intake->roster, &emission.batch_starts);
    parallel_for(emission.batch_starts.count - 1, MIN(intake->jobs, RING_SIZE), emit_batch,
                 &emission);
    return !emission.failed;
}

/* The catalog also holds what only superseded snapshots and runs that were left out need. */
static bool number_catalog(struct intake *intake, const struct plan *plan,
                           struct numbering *numbering, struct profile *profile,
                           struct error *error)
{
    SCOPED(costs_deinit) struct costs draft = {0};
    numbering_init(numbering, &intake->catalog);
    plan_use(plan, numbering);
    VEC_FOREACH (entry, intake->roster.threads) {
        if (!spill_read(&intake->spill, &entry->costs, &draft, error))
            return false;
        numbering_use_costs(numbering, &draft);
        numbering_use_function(numbering, entry->thread.start_function);
    }
    numbering_finish(numbering, &intake->catalog, profile);
    VEC_FOREACH (thread, profile->threads)
        thread->start_function = mapped(&numbering->functions, thread->start_function);
    return true;
}

bool emit_store(struct intake *intake, struct profile *profile, struct error *error)
{
    SCOPED(plan_deinit) struct plan plan = {0};
    SCOPED(numbering_deinit) struct numbering numbering = {0};
    plan_init(&plan, profile, &intake->catalog);
    if (!number_catalog(intake, &plan, &numbering, profile, error) ||
        !plan_finish(&plan, &numbering, &intake->roster, &intake->spill, error))
        return false;
    SCOPED(store_writer_destroy_scoped)
    struct store_writer *writer = store_writer_create(intake->options->store, profile, error);
    return writer &&
           emit_threads(intake, (struct deriver){profile, &numbering, &plan}, writer, error) &&
           store_writer_commit(writer, error);
}
