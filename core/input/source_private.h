/* The fields of a source. Private to this folder. */
#pragma once

#include <jansson.h>

#include "core/input/source.h"
#include "core/input/stored_bytes.h"

enum source_shape {
    SOURCE_FILE,
    SOURCE_ARCHIVE,
    SOURCE_FOLDER,
    SOURCE_INLINE_FILES
};

struct source {
    const char *name;
    enum source_shape shape;
    struct arena *arena;
    uint64_t expanded_limit;

    struct stored_bytes stored; /* of a file or an archive */
    int data_root;              /* and the path beneath it, of a folder */
    const char *folder;
    const json_t *inline_files;

    struct source_probe probe;
    struct source_record record;
    bool digest_is_known;               /* from an earlier reading, or from a sha256: ref */
    struct source_record *file_records; /* one for each path of a folder or inline files */

    /* A collection's files in path order, once they are listed; and an archive's files' bytes. */
    struct archive_file *unpacked;
    const struct text *member_paths;
    size_t member_count;
    struct source_record *record_in_parent; /* of a folder's file that is a source of its own */
};

/* Gives the source a file or a folder, and closes the descriptor with the source's arena. */
bool source_adopt_file(struct source *source, int descriptor, struct error *error);

/* Opens the file at `path` within a folder; the descriptor is the caller's. */
bool source_open_in_folder(const struct source *source, const char *path, int *descriptor,
                           struct stat *status, struct error *error);

/* Records an archive's digest, after a walk that read so many of its files. */
bool source_record_archive(const struct context *context, struct source *source, size_t files,
                           struct error *error);

#define FAIL_CHANGED(error)                                                                        \
    FAIL(error, "its bytes have changed since they were stored or first read")
#define FAIL_LINK(error)                                                                           \
    FAIL(error, "it is a link or a device; archive the file itself, as "                           \
                "`tar --dereference --hard-dereference` does")

/* Completes a source whose name, shape and place are set: finds out whether a file is an archive,
 * and fills the probe. */
bool source_examine(const struct context *context, struct source *source, struct error *error);
