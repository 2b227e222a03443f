/* Walks the files of a tar or zip archive, through libarchive. Private to this folder. */
#pragma once

#include "core/input/stored_bytes.h"

struct archive_member {
    struct text path;
    bool is_link; /* or a device: it has no bytes of its own */
    struct stored_bytes stored;
};

/* Sets `*stop` to end the walk early. */
typedef bool (*member_visitor)(void *data, struct archive_member *member, bool *stop,
                               struct error *error);

struct archive_findings {
    bool is_archive;           /* if not, nothing was visited */
    const char *marker_folder; /* see path_marker_folder() */
};

bool archive_walk(const struct context *context, struct stored_bytes stored,
                  uint64_t expanded_limit, member_visitor visit, void *data,
                  struct archive_findings *found, struct error *error);
