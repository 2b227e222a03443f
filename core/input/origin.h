/* Stored bytes, before any decoding. Private to this folder. */
#pragma once

#include <stdatomic.h>

#include "core/base/digest.h"
#include "core/base/work.h"
#include "core/input/stream.h"

struct archive;

/* One of: a regular file, bytes in memory, or the entry that an archive stands at. */
struct origin {
    int descriptor; /* -1 unless it is a file */
    const char *bytes;
    struct archive *archive;
    uint64_t size; /* when it was opened */
    uint64_t offset;
};

static inline struct origin origin_of_bytes(struct text bytes)
{
    return (struct origin){.descriptor = -1, .bytes = bytes.data, .size = bytes.size};
}

/* `*size` is 0 only at the end. */
bool origin_read(struct origin *origin, void *buffer, size_t capacity, size_t *size,
                 struct error *error);

/* Adds the rest to the hasher. */
bool origin_hash_rest(const struct work *work, struct origin *origin, struct hasher *hasher,
                      struct error *error);
bool origin_digest(const struct work *work, struct origin origin, struct digest *digest,
                   struct error *error);

/* libarchive, reading an origin. */
struct unpacker {
    struct archive *archive;
    struct origin *origin;
    struct hasher *hasher; /* gets every byte that is read; may be NULL */
    char *block;
    size_t block_size;
    bool origin_failed;
    struct error origin_error;
};

/* Undoes gzip and zstd, and with `archives` also tar and zip. It is closed with the arena. */
bool unpacker_open(struct arena *arena, struct unpacker *unpacker, bool archives,
                   struct error *error);

/* Explains a failed call on the archive. Returns false. */
bool unpacker_fail(const struct unpacker *unpacker, struct error *error);

/* How much one reading of an input has expanded to, over all its files. */
struct expansion {
    uint64_t limit;
    atomic_uint_least64_t bytes;
};

bool expansion_add(struct expansion *expansion, uint64_t bytes, struct error *error);

/* Runs `read` on a stream over the origin. Unless `digest` is NULL, it then holds that of all the
 * origin's bytes, and the origin's offset is their number. */
bool stream_run(const struct work *work, struct origin *origin, struct expansion *expansion,
                stream_reader read, void *data, struct digest *digest, struct error *error);
