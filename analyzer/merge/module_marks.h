/* Whether `record --count` counted a module in one process.
 *
 * A module's functions are the same rows in all processes, so a process that ran it uncounted makes
 * their calls too few. It takes all inputs to see that, and so stores keep each process's marks: a
 * sorted string of words, each a hash of a module's key and then '+' if it was counted, or '-'. */
#pragma once

#include "analyzer/merge/resolver.h"

/* Not yet sorted. `modules` has the resolver's module for each of the dump's. The caller frees it.
 */
char *marks_of_dump(const struct dump *dump, const struct resolver *resolver,
                    const id_vec *modules);
/* Sorted, each once. Either may be null. The caller frees it. */
char *marks_union(const char *some, const char *others);

/* Adds a loss for each process that ran a module uncounted which another counted. A module that
 * was counted only in runs that the profile leaves out becomes an uncounted one. */
void settle_counted_modules(const struct resolver *resolver, struct profile *profile);
