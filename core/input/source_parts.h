/* What a source is made of. Private to this folder. */
#pragma once

#include <jansson.h>

#include "core/input/origin.h"
#include "core/input/source.h"

enum source_shape {
    SOURCE_FILE,
    SOURCE_ARCHIVE,
    SOURCE_FOLDER,
    SOURCE_INLINE_FILES
};

struct earlier_parse;

struct source {
    const char *name;
    enum source_shape shape;
    struct arena *arena;
    uint64_t expanded_limit;
    struct parse_cache *cache;

    struct origin origin; /* of a file or an archive */
    int data_root;        /* and the path beneath it, of a folder */
    const char *folder;
    const json_t *inline_files;

    struct source_probe probe;
    struct source_record record;
    bool digest_is_known;               /* from an earlier reading, or from a sha256: ref */
    struct source_record *file_records; /* one for each path of a folder or inline files */
    struct earlier_parse *parses;
};

/* Completes a source whose name, shape and place are set: finds out whether a file is an archive,
 * and fills the probe. */
bool source_examine(const struct context *context, struct source *source, struct error *error);
