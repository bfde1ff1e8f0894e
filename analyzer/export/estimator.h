/* Estimates call paths for a thread that has no stacks, from its self times and call counts. */
#pragma once

#include "analyzer/analysis/graph.h"
#include "model/observations.h"

struct estimator {
    struct profile *profile;
    int64_t grain_ns; /* time is not cut finer than this, which bounds the number of paths */

    uint32_t root;           /* the backtrace [estimated]; all later ones are the estimator's too */
    uint32_t first_location; /* from here on, there is one for each function */
    struct intern backtraces;

    /* Scratch for one thread. */
    struct graph graph;
    id_vec depths;
    VEC(struct path_caller {
        uint32_t node;
        double calls_so_far; /* its own, and those of the callers before it */
    }) callers;
    id_vec first_caller; /* by node, and one more for the end */
};

/* The profile must have its backtraces, and nothing else may add any afterwards. */
void estimator_init(struct estimator *estimator, struct profile *profile, int64_t grain_ns);

/* Replaces the samples of a gmon.out file with ones whose backtraces start at [estimated]. Those
 * that end at a location add up to its time exactly. */
void estimator_give_stacks(struct estimator *estimator, struct observations *observations);
/* Accepts {0}. */
void estimator_deinit(struct estimator *estimator);
