/* Files beneath the data root. The kernel refuses every path and link that would leave it. */
#pragma once

#include <sys/stat.h>

#include "core/base/text.h"
#include "core/base/work.h"

enum {
    COLLECTION_FILE_LIMIT = 5000000,
    FOLDER_DEPTH_LIMIT = 32
};

/* Opens a regular file or a folder for reading; the descriptor is the caller's. */
bool data_root_open(int root, const char *path, int *descriptor, struct stat *status,
                    struct error *error);

/* Hidden files and folders, and what macOS adds to archives, are no part of a collection. */
bool path_is_ignored(struct text path);

/* The paths of a folder's files, at any depth, in bytewise order. They are NUL-terminated. */
bool data_root_list(const struct work *work, int root, const char *folder, struct text **paths,
                    size_t *count, struct error *error);

void paths_sort(struct text *paths, size_t count);
