/* The first half of a merge: reads every input, and leaves what each thread recorded in the spill,
 * its description in the registry and whatever it names in the catalog.
 *
 * Files are read and parsed on all workers at once. Whatever they share is behind one lock. */
#pragma once

#include "analyzer/merge/finder.h"
#include "analyzer/merge/gmon_sources.h"
#include "analyzer/merge/inputs.h"
#include "analyzer/merge/memo.h"
#include "analyzer/merge/options.h"
#include "analyzer/merge/registry.h"

#include <pthread.h>

/* An input that names a binary which is missing or rebuilt. */
struct troubled_input {
    size_t input;
    uint32_t run;    /* NO_ID for a store */
    uint32_t module; /* the finder's */
    bool is_left_out;
};

struct collector {
    const struct merge_options *options;
    unsigned workers;
    path_vec paths;
    struct spill spill;

    pthread_mutex_t lock;
    struct catalog catalog;
    struct resolver resolver;
    struct registry registry;
    struct registry earlier; /* of options->since */
    struct finder finder;
    VEC(struct troubled_input) troubled;
    struct gmon_sources gmon_sources;
};

/* One input, and what its worker reuses from file to file. */
struct input {
    size_t index;
    const char *path;
    byte_vec bytes;
    struct gmon gmon;
    gmon_share_vec shares;
    VEC(struct place) missed_places; /* beside memo.samples, for a gmon.out file */
    struct observations observations, waits;
    struct memo memo;
    loss_vec losses;
    size_t missing_binaries;
    bool lacks_calling_lines; /* of the thread at hand */
    size_t filed_threads;
    bool is_fatal; /* the failure is not the input's, so --skip-bad does not apply */
};

static inline void unlock_scoped(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

/* Holds a mutex until the end of the scope. */
#define HOLD(mutex)                                                                                \
    SCOPED(unlock_scoped)                                                                          \
    __attribute__((unused)) pthread_mutex_t *held_ = (pthread_mutex_lock(mutex), (mutex))

/* Deinit it whatever the outcome. */
bool collector_init(struct collector *collector, const struct merge_options *options,
                    struct error *error);
/* Reads options->since. Call it before the next. */
bool collect_earlier(struct collector *collector, struct error *error);
bool collect_inputs(struct collector *collector, struct merge_result *result, struct error *error);
/* Closes the binaries once every name is known, so that writing can reuse their memory. */
void collector_stop_resolving(struct collector *collector);
void collector_deinit(struct collector *collector);

/* One for each kind of input. They take the lock themselves. */
bool collect_dump(struct collector *collector, struct input *input, struct error *error);
bool collect_gmon(struct collector *collector, struct input *input, struct error *error);
bool collect_store(struct collector *collector, struct input *input, struct error *error);

/* Files input->observations and input->losses under the thread. */
bool collect_thread(struct collector *collector, struct input *input, struct thread thread,
                    struct error *error);
