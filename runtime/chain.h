/* SPDX-License-Identifier: MIT */
/* One dump's chain of records, in a shared mapping of its file, so that there is nothing to flush.
 *
 * A record never moves. One thread at a time may use a chain, with signals blocked. */
#pragma once

#include "formats/dump_format.h"
#include "runtime/disk.h"

/* A mapped range of the file. */
struct window {
    char *pages;
    uint64_t start, end;
};

/* Starts as zeros. */
struct chain {
    struct dump_header *header; /* null while there is no file */
    uint64_t end, allocated;    /* offsets in the file */
    long error;                 /* why it cannot grow, as minus an errno */
    bool is_shared;             /* its file is the reserve */
    bool is_published;
    size_t window_count;
    struct window windows[10];
    struct disk_file file;
};

/* Begins a dump that no reader sees yet. Each of these returns zero or minus an errno. */
long chain_create(struct chain *chain);
/* Makes it visible, or else discards it. */
long chain_publish(struct chain *chain);

/* Returns the new record's live part, which starts as zeros; null if there is no room. */
void *chain_append(struct chain *chain, enum dump_kind kind, const void *fixed, size_t fixed_size);

/* In a forked child: leaves the file to the parent. */
void chain_abandon(struct chain *chain);

/* A process that drops its privileges may be unable to make or reopen files afterwards. So it first
 * stretches those it has, and makes the reserve: a sparse file in which its later threads and
 * forked children take chunks. The reserve begins with an ordinary chain, to be published between
 * these two calls. */
bool chain_create_reserve(struct chain *chain);
void chain_open_reserve(struct chain *chain);
/* Any thread may call this one. */
void chain_stretch(struct chain *chain);
