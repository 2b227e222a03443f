/* The paths of a collection's files: `struct path_list list = {.arena = arena}`. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    COLLECTION_FILE_LIMIT = 5000000
};

#define FAIL_TOO_MANY_FILES(error)                                                                 \
    FAIL_AS(error, ERROR_LIMIT, "it holds more than %d files, which is the limit",                 \
            COLLECTION_FILE_LIMIT)

struct path_list {
    struct arena *arena;
    struct text *paths; /* NUL-terminated copies */
    size_t count;
    size_t capacity;
    const char *marker_folder; /* see path_marker_folder() */
};

bool path_list_add(struct path_list *list, struct text path, struct error *error);

/* Sorts the paths bytewise. */
void path_list_sort(struct path_list *list);

/* Hidden files and folders, and what macOS adds to archives, are no part of a collection. */
bool path_is_ignored(struct text path);

/* "_temporary" or "_delta_log" if a folder of the path is so named; else NULL. Even when empty,
 * these mark the files beside them as no finished table. */
const char *path_marker_folder(struct text path);
