/* Decodes and encodes JPEG and PNG files. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/images/image.h"

enum image_encoding {
    ENCODING_PNG,
    ENCODING_JPEG /* quality 95, with colour at full resolution */
};

/* By encoding; ends with NULL. */
extern const char *const image_encoding_names[];

/* Whether a file's name ends in .jpg, .jpeg or .png, in any letter case. */
bool image_has_extension(struct text path);

/* Without that extension, and without the folders too. An id such as "frame.001" loses nothing. */
struct text image_without_extension(struct text path);
struct text image_stem(struct text path);

/* Decodes by content, and turns the picture upright by its EXIF orientation. Grey, palettes and
 * CMYK become RGB, 16 bits become 8, and alpha and colour profiles are dropped, as in most training
 * pipelines. A picture past the limits of image.h is ERROR_LIMIT before it takes any memory. */
bool image_decode(struct arena *arena, struct text bytes, struct image *image, struct error *error);

bool image_encode(struct arena *arena, const struct image *image, enum image_encoding encoding,
                  struct text *bytes, struct error *error);

/* A JPEG for people to look at: small, and not faithful. False when memory is short. */
bool image_encode_preview(struct arena *arena, const struct image *image, struct text *bytes);
