/* From what was observed (calls and samples) to what it cost (self and total times). This is the
 * one place where that is worked out, for merge and for every perspective of every output. */
#pragma once

#include "analyzer/analysis/authors.h"
#include "analyzer/analysis/graph.h"
#include "analyzer/analysis/steps.h"
#include "model/observations.h"
#include "model/tally.h"

/* One for each worker. Starts as {0} but for the first three fields. */
struct deriver {
    const struct profile *profile;
    const struct steps *steps;
    unsigned parts;     /* of enum cost_part */
    struct tally tally; /* take the costs from here */

    VEC(struct time_below) below; /* by backtrace */
    id_vec touched;               /* backtraces, each after its caller */
    struct authors authors;
    struct graph graph;
};

/* Adds to the deriver's tally. Those of a gmon.out file have no stacks, so their totals are
 * `estimated`: time is propagated by call counts. */
void derive_costs(struct deriver *deriver, const struct observations *observations, bool estimated);
/* Replaces `times` with the estimate for each call of a gmon.out file. */
void derive_call_times(struct deriver *deriver, const struct observations *observations,
                       call_time_vec *times);
void deriver_deinit(struct deriver *deriver);
