/* One input of a job: a file, or a collection of files (a folder, an archive or inline files).
 * Readers see only streams, wherever the bytes came from. */
#pragma once

#include "core/base/context.h"
#include "core/base/digest.h"
#include "core/input/in_order.h"
#include "core/input/stream.h"

struct source;

/* Such as "dataset.truth (file:val/gt.json)". source_read() and source_each_file() prefix their
 * errors with it; a loader does so for the errors that it finds later. */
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
    /* See path_marker_folder(). A long archive's may be known only once its members are listed. */
    const char *marker_folder;
    /* Up to PROBED_BYTES of the file, or of a collection's only file, and then STREAM_PADDING
     * zero bytes; else "". */
    struct text head;
};
const struct source_probe *source_probe(const struct source *source);

/* Calls `read` with the file's stream, or that of a collection's only file. What `read` leaves is
 * still hashed. A source may be read again; if its bytes have changed, that is an error. */
bool source_read(const struct context *context, struct source *source, stream_reader read,
                 void *data, struct error *error);

/* The same for a reader that only wants the start: nothing is hashed or recorded. */
bool source_peek(const struct context *context, struct source *source, stream_reader read,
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

/* The same, with `append` after every few files and on their thread. It may also follow an unwanted
 * file.
 */
bool source_each_file_in_order(const struct context *context, struct source *source,
                               const struct file_reader *reader, append_task append, void *data,
                               struct error *error);

/* Every path of a collection, in bytewise order. Call it before source_open_member(). An archive
 * cannot be read out of order, so its files are first copied into the source's arena. */
bool source_list_members(const struct context *context, struct source *source,
                         const struct text **paths, size_t *count, struct error *error);

/* Opens the file of that path as a source of its own, which lives in the context's arena: pass a
 * scratch arena to close it early. Different paths may be opened and read on several threads. */
bool source_open_member(const struct context *context, struct source *source, struct text path,
                        struct source **member, struct error *error);

/* The same with source_read(), for a reader that needs no probe. */
bool source_read_member(const struct context *context, struct source *source, struct text path,
                        stream_reader read, void *data, struct error *error);

/* Brings the collection's record up to date with the members that were read. */
bool source_record_members(struct source *source, struct error *error);

/* For readers that seek: a descriptor of the decompressed bytes, open while the context's arena
 * lives. A plain file is used in place, and anything else is copied into memory. Either way the
 * caller must run source_hash(), beside its reading if it likes, and then source_check_unchanged().
 */
bool source_open_seekable(const struct context *context, struct source *source, int *descriptor,
                          struct error *error);
bool source_hash(const struct context *context, struct source *source, struct error *error);
bool source_check_unchanged(const struct source *source, struct error *error);

/* What was really read. For a folder or inline files the digest is that of the lines
 * "HEX  PATH\n" of the files read, in path order, as sha256sum prints them. */
struct source_record {
    bool was_read;
    struct digest digest;
    uint64_t bytes;
    size_t files;
};
const struct source_record *source_record(const struct source *source);
