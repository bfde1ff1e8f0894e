/* Sets this process's environment so that its descendants load the runtime. */
#pragma once

#include "base/error.h"

/* Starts as {0}. */
struct preload {
    char *link; /* stands in for a path that LD_PRELOAD cannot hold; usually null */
};

/* `folder` is absolute. A rank of a parallel job leaves it to the runtime to name the run. */
bool preload_init(struct preload *preload, const char *folder, bool is_rank, struct error *error);
/* Keep the link if descendants may still start programs. */
void preload_deinit(struct preload *preload, bool keep_link);
