/* SPDX-License-Identifier: MIT */
/* What all the threads of this process image share. A fork or an exec begins a new image. */
#pragma once

#include "formats/dump/format.h"
#include "runtime/libc/libc.h"

#include <limits.h>

struct image {
    struct dump_image_record record;
    size_t page_size;
    bool is_secure; /* setuid or the like: the environment is an attacker's */
    bool is_under_valgrind;
    bool is_checked_for_races;  /* by a tool of Valgrind's, which knows no lock but libc's */
    bool has_more_threads;      /* than its first, as far as the runtime has seen */
    bool rate_is_usual;         /* the user has not chosen one */
    int64_t monotonic_ns;       /* at record.started_ns */
    int64_t tick_ns, period_ns; /* the kernel's tick, and the wanted CPU time between samples */
    /* Clocks run on across exec: what they read when this image began. */
    int64_t thread_base_ns, process_base_ns, children_base_ns;
    int64_t first_clock_ns; /* the first thread's, when the runtime started */
    uint64_t next_serial;
    uint32_t next_file_number;
    char host[HOST_NAME_MAX + 1];
    char executable[PATH_MAX], command[4096];
    char first_folder[PATH_MAX], dump_folder[PATH_MAX];
};

extern __attribute__((visibility("hidden"))) struct image image;

/* Notes what the kernel tells of the process; run_join adds the rest. */
bool image_init(void);
void image_make_uid(unsigned char uid[16]);

/* True in a child of fork, however it was made, until it has called image_begin_child. */
bool image_was_forked(void);
void image_begin_child(void);
/* True in a child of vfork, which runs in its parent's memory and belongs to its image. */
bool image_is_borrowed(void);

/* Writes the process's clocks into a dump. */
void image_note_clocks(struct dump_header *header, struct dump_image_live *live);
