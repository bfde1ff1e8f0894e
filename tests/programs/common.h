/* Building blocks for programs whose right profile is known in advance. */
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A function that stays a function: never inlined, cloned or folded. */
#ifdef __clang__
#define KEEP __attribute__((noinline, used))
#else
#define KEEP __attribute__((noipa))
#endif

#define COUNTED(name)                                                                              \
    KEEP void name(void)                                                                           \
    {                                                                                              \
        __asm__ volatile("");                                                                      \
    }
#define REPEAT(n) for (long i_ = 0; i_ < (n); i_++)
#define REQUIRE(ok)                                                                                \
    do {                                                                                           \
        if (!(ok)) {                                                                               \
            fprintf(stderr, "line %d: not true: %s\n", __LINE__, #ok);                             \
            _exit(99);                                                                             \
        }                                                                                          \
    } while (0)

static inline __attribute__((always_inline, no_instrument_function)) double cpu_now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

/* Repeats a statement until this thread has used that much more CPU time. */
#define FOR_CPU(seconds) for (double end_ = cpu_now() + (seconds); cpu_now() < end_;)

/* Uses CPU time in the enclosing function itself. */
#define BURN(seconds)                                                                              \
    FOR_CPU (seconds)                                                                              \
        for (int k_ = 0; k_ < 400000; k_++)                                                        \
    __asm__ volatile("")
