/* Stored bytes, before any decoding. Private to this folder. */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "core/base/context.h"
#include "core/base/digest.h"
#include "core/input/stream.h"

struct archive;

/* One of: a regular file, bytes in memory, or the entry that an archive stands at. */
struct origin {
    int descriptor; /* -1 unless it is a file */
    const char *bytes;
    struct archive *archive;
    uint64_t size;            /* when it was opened */
    struct timespec modified; /* of a file, likewise */
    uint64_t offset;
};

static inline struct origin origin_of_bytes(struct text bytes)
{
    return (struct origin){.descriptor = -1, .bytes = bytes.data, .size = bytes.size};
}

struct origin origin_of_file(int descriptor, const struct stat *status);

/* False if it is a file that has been written to since it was opened. */
bool origin_is_unchanged(const struct origin *origin);

/* `*size` is 0 only at the end. */
bool origin_read(struct origin *origin, void *buffer, size_t capacity, size_t *size,
                 struct error *error);

/* Adds the rest to the hasher. */
bool origin_hash_rest(const struct context *context, struct origin *origin, struct hasher *hasher,
                      struct error *error);
bool origin_digest(const struct context *context, struct origin origin, struct digest *digest,
                   struct error *error);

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

/* Runs `read` on a stream over the origin. Unless `digest` is NULL, it then holds that of all the
 * origin's bytes, and the origin's offset is their number. */
bool stream_run(const struct context *context, struct origin *origin, struct expansion *expansion,
                stream_reader read, void *data, struct digest *digest, struct error *error);
