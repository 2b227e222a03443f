/* Reads a stream of JSON records on every thread, in chunks that hold whole records. */
#pragma once

#include "core/input/chunks.h"
#include "core/input/json_cursor.h"

enum json_layout {
    LAYOUT_LINES,   /* one value after another, as in JSON Lines */
    LAYOUT_ARRAY,   /* the items of one list */
    LAYOUT_DOCUMENT /* the items of the lists under some keys of one object, as in COCO */
};

enum {
    JSON_RECORD_LIMIT = CHUNK_RECORD_LIMIT / 2
};

/* Where a record is. */
struct record_place {
    const struct chunk *chunk;
    struct json_cursor *cursor; /* over that chunk */
    size_t thread;
    size_t list; /* in a document, the index of its key in `lists` */
};

struct record_reader {
    enum json_layout layout;
    /* For a document: the keys whose lists are wanted, at most 32. Others are skipped. */
    const struct text *lists;
    size_t list_count;

    /* Reads or skips the one value at the cursor, which holds the error to fill. A chunk's records
     * come in order, on one thread. */
    bool (*read)(void *data, struct json_cursor *cursor, const struct record_place *place);
    /* Optional; on the same thread, after the chunk's last record. */
    bool (*finish)(void *data, const struct record_place *place, struct error *error);
    /* Optional; after `finish`, on the same thread. */
    append_task append;
};

/* Consumes the stream. `lists_found` (or NULL) gets bit i set if the document had `lists[i]`. */
bool json_records_read(const struct context *context, struct stream *stream,
                       const struct record_reader *reader, void *data, uint32_t *lists_found,
                       struct error *error);
