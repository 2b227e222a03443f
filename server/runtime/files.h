/* Reading, writing and syncing files, with errors that name the file. */
#pragma once

#include <errno.h>

#include "core/base/error.h"
#include "core/base/text.h"

/* False, with "cannot ACTION PATH: " and errno's text. */
#define FAIL_ON_FILE(error, action, path)                                                          \
    FAIL_AS(error, ERROR_SYSTEM, "cannot %s %s: %s", (action), (path), strerror(errno))

/* False with errno set. */
bool file_write_all(int descriptor, struct text bytes);

/* Appends the whole of a regular file to another. False with errno set. */
bool file_copy(int source, int destination);

/* Without the UTF-8 byte-order mark that some editors put first. */
struct text file_without_mark(struct text bytes);

/* A whole file, or what is left of an open one. More than `limit` bytes, whole MiB, is an error. */
bool file_read(struct arena *arena, const char *path, size_t limit, struct text *bytes,
               struct error *error);
bool file_read_rest(struct arena *arena, int descriptor, const char *path, size_t limit,
                    struct text *bytes, struct error *error);

/* A file of settings, of at most 1 MiB. The text is NUL-terminated and has no byte-order mark. */
bool file_read_small(struct arena *arena, const char *path, struct text *text, struct error *error);

/* Makes a file's bytes, or a folder's entries, durable. */
bool file_sync(const char *path, struct error *error);

/* Makes the folder and its missing parents, as the umask allows. It may exist already. */
bool folder_create(struct arena *arena, const char *path, struct error *error);
