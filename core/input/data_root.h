/* Files beneath the data root. The kernel refuses every path and link that would leave it. */
#pragma once

#include <sys/stat.h>

#include "core/base/context.h"
#include "core/input/path_list.h"

enum {
    FOLDER_DEPTH_LIMIT = 32
};

/* In a path, this keeps what follows it beneath the folder that precedes it, as the whole path is
 * kept beneath the root. A server inserts it after the prefix that a token is limited to. */
#define DATA_ROOT_FENCE "/./"

/* Opens a regular file or a folder for reading; the descriptor is the caller's. */
bool data_root_open(int root, const char *path, int *descriptor, struct stat *status,
                    struct error *error);

/* Fills an empty list with a folder's files, at any depth, in bytewise order. */
bool data_root_list(const struct context *context, int root, const char *folder,
                    struct path_list *files, struct error *error);
