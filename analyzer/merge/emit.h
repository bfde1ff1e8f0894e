/* The second half of a merge: derives each thread's costs and writes the store. */
#pragma once

#include "analyzer/merge/intake.h"

/* The profile comes from roster_finish, and gets the rest of its catalogue here. */
bool emit_store(struct intake *intake, struct profile *profile, struct error *error);
