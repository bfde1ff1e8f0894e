/* Whole files in, whole files out. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Replaces the vector's content with the file's; "-" is standard input. A zero byte follows the
 * last one, so text can be used as a string. Reusing one vector for many files saves page faults.
 * More than 1 GiB is refused. */
bool file_read(const char *path, byte_vec *bytes, struct error *error);

static inline int64_t file_modified_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * INT64_C(1000000000) + status->st_mtim.tv_nsec;
}

/* The text after its byte order mark, if it starts with one. */
const char *skip_byte_order_mark(const char *text);

/* A text file as a string inside `bytes`, without byte order mark and with LF for every line end.
 */
char *file_read_text(const char *path, byte_vec *bytes, struct error *error);

/* Splits a text file in place into its lines, without byte order mark, blank lines, or blanks at
 * their ends. */
bool file_read_lines(const char *path, byte_vec *bytes, string_vec *lines, struct error *error);

/* A file that appears under its name only when it is complete. */
struct output {
    FILE *stream;
    const char *path;
    char *target;    /* the path with links followed */
    char *temporary; /* null when writing straight to a device, a pipe or standard output */
};

/* "-" is standard output. The path must outlive the output. */
bool output_init(struct output *output, const char *path, struct error *error);
bool output_commit(struct output *output, struct error *error);
/* Discards whatever was not committed. Accepts {0}. */
void output_deinit(struct output *output);

/* closefrom, which musl and glibc before 2.34 lack. */
void close_from(int lowest);

/* Removes each "." and each name that ".." undoes. It names the same file, since a symbolic link
 * before ".." is followed. The caller frees it. */
char *path_simplified(const char *path);
/* The last components of a path, or all of it if it has fewer. */
const char *path_ending(const char *path, unsigned components);
