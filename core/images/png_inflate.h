/* Inflates a PNG's pixel data with ISA-L, and hands it to libpng as uncompressed deflate blocks.
 *
 * libpng asks zlib for one row at a time, which on the long runs of a label map takes zlib's
 * slowest path. This saves over a third of the time to read such a map. libpng still does
 * everything else. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

struct png_inflater;

/* `chunks` is the rest of the file from its first IDAT chunk. */
bool png_inflater_start(struct arena *arena, struct text chunks, struct png_inflater **inflater,
                        struct error *error);

/* The next IDAT chunk, which lasts until the next call. Its CRC is not filled in: ISA-L checks the
 * data's own Adler-32 instead. False if the data is damaged or has ended. */
bool png_inflater_next(struct png_inflater *inflater, struct text *chunk);

/* Where the first IDAT chunk starts, or the file's size if there is none. */
size_t png_pixel_data_offset(struct text file);
