/* The bytes of an input as they are stored, before decompression. Private to this folder. */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "core/base/context.h"
#include "core/base/digest.h"
#include "core/input/stream.h"

struct archive;

/* One of: a regular file, bytes in memory, or the entry that an archive stands at. */
struct stored_bytes {
    int descriptor; /* -1 unless it is a file */
    const char *bytes;
    struct archive *archive;
    uint64_t size;            /* when it was opened */
    struct timespec modified; /* of a file, likewise */
    uint64_t offset;
};

static inline struct stored_bytes stored_bytes_in_memory(struct text bytes)
{
    return (struct stored_bytes){.descriptor = -1, .bytes = bytes.data, .size = bytes.size};
}

struct stored_bytes stored_bytes_in_file(int descriptor, const struct stat *status);

/* False if it is a file that has been written to since it was opened. */
bool stored_bytes_are_unchanged(const struct stored_bytes *stored);

/* `*size` is 0 only at the end. */
bool stored_bytes_read(struct stored_bytes *stored, void *buffer, size_t capacity, size_t *size,
                       struct error *error);

/* Adds the rest to the hasher. */
bool stored_bytes_hash_rest(const struct context *context, struct stored_bytes *stored,
                            struct hasher *hasher, struct error *error);
bool stored_bytes_digest(const struct context *context, struct stored_bytes stored,
                         struct digest *digest, struct error *error);

#define FAIL_DAMAGED(error, cause)                                                                 \
    FAIL(error, "the compressed or archived data is damaged or cut short (%s)", (cause))

/* After a failed call on the archive. Returns false. */
bool explain_archive_failure(struct archive *archive, struct error *error);

/* How much one reading of an input has expanded to, over all its files. */
struct expansion {
    uint64_t limit;
    atomic_uint_least64_t bytes;
};

bool expansion_add(struct expansion *expansion, uint64_t bytes, struct error *error);

/* Runs `read` on a stream over the stored bytes. Unless `digest` is NULL, it then holds that of all
 * the stored bytes, and their `offset` is their number. */
bool stream_run(const struct context *context, struct stored_bytes *stored,
                struct expansion *expansion, stream_reader read, void *data, struct digest *digest,
                struct error *error);
