/* Reading one picture of a folder or an archive. */
#pragma once

#include "core/images/codec.h"
#include "core/input/stream.h"

/* Decodes the stream into `arena`. */
bool image_file_read(struct arena *arena, struct stream *stream, struct image *image,
                     struct error *error);

/* Whether that failed for something in this file alone, so that the others may go on. */
static inline bool image_file_is_to_blame(const struct error *error)
{
    return error->kind == ERROR_INPUT || error->kind == ERROR_LIMIT;
}
