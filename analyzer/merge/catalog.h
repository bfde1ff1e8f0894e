/* Gives each distinct thing of the code a draft id, while the inputs are being read.
 *
 * Draft ids follow the order in which inputs happened to be read; numbering.h replaces them. When
 * two inputs describe one thing differently, the description that is kept does not depend on which
 * came first. One thread at a time. */
#pragma once

#include "base/pairs.h"
#include "model/profile.h"

/* Starts as {0}. */
struct catalog {
    struct profile draft; /* all but its actors */
    struct intern module_keys, file_keys, function_keys, inlined_keys, line_keys, location_keys,
        object_keys;
    struct pair_index backtraces, calls;
    id_vec key; /* scratch */
};

/* Looks an id up in a map; NO_ID stays. */
static inline uint32_t mapped(const id_vec *map, uint32_t id)
{
    return id == NO_ID ? NO_ID : map->items[id];
}

/* A build is the same module wherever a host keeps it. Without a build id, only the path and the
 * time of the file can tell. Stores hold hashes of this text. The caller frees it. */
char *catalog_module_key(const struct module *module);

/* Each copies what it keeps. */
uint32_t catalog_module(struct catalog *catalog, struct module module);
/* Keeps the best that any input says of what `record --count` counted there. */
void catalog_note_coverage(struct catalog *catalog, uint32_t module, uint32_t function_count,
                           uint32_t counted_count);
/* These two return NO_ID for null. */
uint32_t catalog_file(struct catalog *catalog, const char *path);
uint32_t catalog_object(struct catalog *catalog, const char *name);
uint32_t catalog_function(struct catalog *catalog, struct function function);
uint32_t catalog_inlined_function(struct catalog *catalog, struct function function);
uint32_t catalog_line(struct catalog *catalog, struct code_line line);
/* `lines` are its location.line_count lines. */
uint32_t catalog_location(struct catalog *catalog, struct location location, const uint32_t *lines);
uint32_t catalog_backtrace(struct catalog *catalog, uint32_t caller, uint32_t location);
uint32_t catalog_call(struct catalog *catalog, struct call call);
/* Spares growing by steps, when so many more may be coming. */
void catalog_make_room(struct catalog *catalog, size_t locations, size_t calls);

/* A module's row for code that belongs to no function. */
uint32_t catalog_unknown(struct catalog *catalog, uint32_t module);
/* A row such as [profiler], in a module of the same name. */
uint32_t catalog_placeholder(struct catalog *catalog, enum function_kind kind);
/* A backtrace of such a row, called by the function `under` unless that is NO_ID. */
uint32_t catalog_placeholder_backtrace(struct catalog *catalog, uint32_t under,
                                       enum function_kind kind);

/* Frees the bulk of it, once all is numbered. Its strings stay, and nothing may be added. */
void catalog_drop_places(struct catalog *catalog);
void catalog_deinit(struct catalog *catalog);
