/* Decodes a label map: an image whose pixels are class numbers. It is held as runs of equal pixels,
 * which for real maps is a small part of their size. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    LABEL_VALUE_COUNT = 1 << 16,
    LABEL_ROW_PADDING = 16 /* bytes that may be read past the end of a row */
};

struct label_run {
    uint32_t end; /* the index of the pixel after it, row after row */
    uint32_t value;
};

/* Start with `{.arena = arena}`. Decoding into it again reuses its memory. */
struct label_image {
    struct arena *arena;
    uint32_t width;
    uint32_t height;
    struct label_run *runs; /* neighbours differ in value */
    size_t run_count;
    size_t capacity;
};

/* Whether a file's name ends in .png or .pgm. */
bool label_image_has_extension(struct text path);

/* Reads a PNG's palette indexes or grey levels, or a plain-text PGM's numbers. `bytes` ends in a
 * zero byte. Colour and JPEG are errors. */
bool label_image_decode(struct arena *scratch, struct text bytes, struct label_image *image,
                        struct error *error);

/* For the codecs: adds a row whose pixels take `pixel_size` bytes each, high byte first. False when
 * memory is short. */
bool label_image_add_row(struct label_image *image, const uint8_t *row, size_t pixel_size);
