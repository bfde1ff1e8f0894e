/* SPDX-License-Identifier: MIT */
/* Profile only a part of a run.
 *
 *     moncontrol(0);
 *     load_input();
 *     moncontrol(1);
 *     solve();
 *
 * glibc has the same function, so a program that calls it links and runs without mtgprof too. */
#ifndef MTGPROF_H
#define MTGPROF_H

#ifdef __cplusplus
extern "C" {
#endif

/* Zero pauses counting and sampling in every thread of the process; any other value resumes them.
 * Calls do not nest. A forked child inherits the state, and a new program starts unpaused. It makes
 * no system call and is safe in a signal handler. */
void moncontrol(int mode)
#ifdef __cplusplus
    throw()
#endif
        ;

#ifdef __cplusplus
}
#endif

#endif
