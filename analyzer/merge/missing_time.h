/* Finds CPU time that the kernel counted but no dump holds. */
#pragma once

#include "formats/profile.h"

/* Adds losses for threads and for descendants that left no record. */
void add_missing_time(struct profile *profile);
