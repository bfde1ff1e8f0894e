/* SQLite has one writer and is fastest with sorted rows. So workers derive batches of threads side
 * by side, and then take turns at the writer in the order of their batches. */
#include "analyzer/merge/emit.h"

#include "analyzer/merge/derive.h"
#include "analyzer/store/write.h"
#include "base/parallel.h"

/* Large enough that handing the turn over costs little. */
enum { BATCH_ROWS = 20000, LEAST_ROWS_OF_A_THREAD = 50 };

struct worker {
    struct deriver deriver;
    struct costs draft;
    VEC(struct costs) batch;
};

struct emission {
    struct intake *intake;
    struct store_writer *writer;
    struct worker *workers;
    id_vec batch_starts; /* and last, the number of threads */
    pthread_cond_t turn_changed;
    size_t turn;
    atomic_bool failed;
    struct error *error; /* set only in turn */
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

static bool derive_batch(const struct intake *intake, struct worker *worker, uint32_t first,
                         uint32_t end, struct error *error)
{
    if (worker->batch.count < end - first)
        VEC_RESIZE(worker->batch, end - first);
    for (uint32_t thread = first; thread < end; thread++) {
        if (!spill_read(&intake->spill, &intake->roster.threads.items[thread].costs, &worker->draft,
                        error))
            return false;
        derive_costs(&worker->deriver, thread, &worker->draft,
                     &worker->batch.items[thread - first]);
    }
    return true;
}

static void wait_for_turn(struct emission *emission, size_t turn)
{
    HOLD(&emission->intake->lock);
    while (emission->turn != turn)
        pthread_cond_wait(&emission->turn_changed, &emission->intake->lock);
}

static void pass_turn(struct emission *emission)
{
    HOLD(&emission->intake->lock);
    emission->turn++;
    pthread_cond_broadcast(&emission->turn_changed);
}

static void emit_batch(void *context, size_t index, unsigned worker_index)
{
    struct emission *emission = context;
    const struct intake *intake = emission->intake;
    struct worker *worker = &emission->workers[worker_index];
    uint32_t first = emission->batch_starts.items[index],
             end = emission->batch_starts.items[index + 1];
    SCOPED(error_deinit) struct error error = {0};
    bool is_fine = !emission->failed && derive_batch(intake, worker, first, end, &error);
    wait_for_turn(emission, index);
    for (uint32_t thread = first; is_fine && thread < end; thread++)
        is_fine = store_writer_add(emission->writer, thread, &worker->batch.items[thread - first],
                                   &error);
    if (!is_fine && !atomic_exchange(&emission->failed, true))
        *emission->error = (struct error){TAKE(error.message), TAKE(error.cure)};
    if (intake->options->progress)
        intake->options->progress(MERGE_WRITING, end, intake->roster.threads.count);
    pass_turn(emission);
}

static void worker_deinit(struct worker *worker)
{
    deriver_deinit(&worker->deriver);
    costs_deinit(&worker->draft);
    VEC_FOREACH (costs, worker->batch)
        costs_deinit(costs);
    vec_deinit(&worker->batch);
}

static bool emit_threads(struct intake *intake, struct deriver model, struct store_writer *writer,
                         struct error *error)
{
    unsigned jobs = intake->jobs;
    SCOPED(free_pointer) struct worker *workers = xcalloc(jobs, sizeof *workers);
    struct emission emission = {intake, writer, workers, .turn_changed = PTHREAD_COND_INITIALIZER,
                                .error = error};
    for (unsigned index = 0; index < jobs; index++)
        workers[index].deriver = model;
    make_batches(&intake->roster, &emission.batch_starts);
    parallel_for(emission.batch_starts.count - 1, jobs, emit_batch, &emission);
    for (unsigned index = 0; index < jobs; index++)
        worker_deinit(&workers[index]);
    vec_deinit(&emission.batch_starts);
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
