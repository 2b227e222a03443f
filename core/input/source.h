/* One input of a job: a file, or a collection of files (a folder, an archive or inline files).
 * Readers see only streams, wherever the bytes came from. */
#pragma once

#include "core/base/context.h"
#include "core/base/digest.h"
#include "core/input/stream.h"

struct source;

/* Such as "dataset.truth (file:val/gt.json)". source_read() and source_each_file() prefix their
 * errors with it; a loader does so for the faults that it finds later. */
const char *source_name(const struct source *source);

enum {
    PROBED_BYTES = 64 << 10
};

/* What a format is recognised by. */
struct source_probe {
    bool is_collection;
    bool is_rows; /* it was given as inline `rows` */
    /* A collection's paths: a folder's in bytewise order, an archive's first 1,000 as stored.
     * Hidden files and __MACOSX are never listed or read. */
    const struct text *paths;
    size_t path_count;
    /* Up to PROBED_BYTES of the file, or of a collection's only file, and then STREAM_PADDING
     * zero bytes; else "". */
    struct text head;
};
const struct source_probe *source_probe(const struct source *source);

/* Calls `read` with the file's stream, or that of a collection's only file. What `read` leaves is
 * still hashed. A source may be read again; if its bytes have changed, that is an error. */
bool source_read(const struct context *context, struct source *source, stream_reader read,
                 void *data, struct error *error);

struct source_file {
    struct text path; /* within the collection, as stored; valid during the call */
    struct text name; /* the path without a final .gz or .zst */
    size_t index;     /* its place among the collection's files */
    struct stream *stream;
};

struct file_reader {
    /* Optional. Gets the `name`. Files that are not wanted are not opened. */
    bool (*wants)(void *data, struct text name);
    /* In parallel and in any order for a folder; one at a time, on thread 0, otherwise. */
    bool (*read)(void *data, const struct source_file *file, size_t thread, struct error *error);
};

/* Visits a collection's files. Errors are prefixed with the file's path. */
bool source_each_file(const struct context *context, struct source *source,
                      const struct file_reader *reader, void *data, struct error *error);

/* Runs `parse` on the source, unless the server has kept the result for the same bytes and the
 * same `recipe`, which must spell out everything else that the result depends on. So `parse` puts
 * all of its result in the arena of the work it is given, borrowing nothing from the job, and
 * nobody changes the result afterwards. Its warnings are raised again when it is reused. */
typedef bool (*source_parser)(const struct context *context, struct source *source, void *data,
                              const void **parsed, struct error *error);
bool source_parse_once(const struct context *context, struct source *source, struct text recipe,
                       source_parser parse, void *data, const void **parsed, struct error *error);

/* What was really read. For a folder or inline files the digest is that of the lines
 * "HEX  PATH\n" of the files read, in path order, as sha256sum prints them. */
struct source_record {
    bool was_read;
    struct digest digest;
    uint64_t bytes;
    size_t files;
};
const struct source_record *source_record(const struct source *source);
