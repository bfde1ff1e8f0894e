/* The folder that a run's dumps go to. */
#pragma once

#include "base/error.h"

/* Starts as {0}. */
struct folder {
    char *name;  /* as the user would write it */
    char *path;  /* absolute */
    char *cover; /* a folder around it that was made for it, or null */
    bool is_new;
};

/* Makes it and its parents as needed. Many processes may do so at once. */
bool folder_init(struct folder *folder, const char *name, struct error *error);
/* Makes a new one beside the store, for this run alone. */
bool folder_init_private(struct folder *folder, const char *store, struct error *error);
void folder_deinit(struct folder *folder);

size_t folder_count_dumps(const struct folder *folder);
/* Only for a private folder. */
void folder_remove(const struct folder *folder);
