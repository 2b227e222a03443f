/* Reads one image from a folder or an archive. */
#pragma once

#include "core/images/codec.h"
#include "core/input/stream.h"

/* Decodes the stream into `arena`. */
bool image_file_read(struct arena *arena, struct stream *stream, struct image *image,
                     struct error *error);

/* Whether the error is about this file alone, so that the other files can still be read. */
static inline bool image_file_is_bad(const struct error *error)
{
    return error->kind == ERROR_INPUT || error->kind == ERROR_LIMIT;
}
