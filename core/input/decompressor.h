/* Reads stored bytes and undoes gzip and zstd, also one within the other. Every checksum is
 * checked. Private to this folder. */
#pragma once

#include "core/input/stored_bytes.h"

enum {
    COMPRESSION_DEPTH_LIMIT = 4
};

/* The bytes at one depth of compression. */
struct compression_layer {
    struct text pending; /* produced, and not yet taken */
    struct gunzip *gunzip;
    struct ZSTD_DCtx_s *zstd;
    char *block;
    bool in_frame; /* of zstd */
};

/* The caller sets the first three fields. */
struct decompressor {
    const struct context *context;
    struct stored_bytes *stored;
    struct hasher *hasher; /* gets every stored byte that is read; may be NULL */

    size_t block_size;
    size_t depth;                                                 /* 0: not compressed */
    struct compression_layer layers[COMPRESSION_DEPTH_LIMIT + 1]; /* the stored bytes come first */
};

/* Reads the first block, to see how it is compressed. It is closed with the arena. */
bool decompressor_open(struct arena *arena, struct decompressor *decompressor, struct error *error);

/* Takes up to `most` bytes, which last until the next call. There are none only at the end. */
bool decompressor_next(struct decompressor *decompressor, size_t most, struct text *bytes,
                       struct error *error);
