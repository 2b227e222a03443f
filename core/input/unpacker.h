/* libarchive, reading an origin. Private to this folder. */
#pragma once

#include "core/input/origin.h"

/* The caller sets the first three fields. */
struct unpacker {
    const struct context *context;
    struct origin *origin;
    struct hasher *hasher; /* gets every byte that is read; may be NULL */

    struct archive *archive;
    struct gunzip *gunzip; /* NULL unless the origin is gzip */
    char *block;
    size_t block_size;
    struct text unused; /* of the block */
    bool read_failed;
    struct error read_error;
};

/* Undoes gzip and zstd, and with `archives` also tar and zip. It is closed with the arena. */
bool unpacker_open(struct arena *arena, struct unpacker *unpacker, bool archives,
                   struct error *error);

bool unpacker_is_decompressing(const struct unpacker *unpacker);

/* Explains a failed call on the archive. Returns false. */
bool unpacker_fail(const struct unpacker *unpacker, struct error *error);
