/* The JPEG and PNG codecs behind codec.h. */
#pragma once

#include "core/images/codec.h"
#include "core/images/label_image.h"

#define JPEG_SIGNATURE "\xff\xd8\xff"
#define PNG_SIGNATURE "\x89PNG"

/* A picture as its file stores it. */
struct stored_image {
    struct image image;
    struct text exif; /* from its TIFF header on; empty if there is none */
};

bool codec_check_size(uint32_t width, uint32_t height, struct error *error);

/* Fails for a file that is not of the `expected` kinds. */
bool codec_refuse(struct text bytes, const char *expected, struct error *error);

bool codec_read_jpeg(struct arena *arena, struct text bytes, struct stored_image *stored,
                     struct error *error);
bool codec_read_png(struct arena *arena, struct text bytes, struct stored_image *stored,
                    struct error *error);

bool codec_read_png_labels(struct arena *scratch, struct text bytes, struct label_image *image,
                           struct error *error);

/* These fail only when memory is short. `halve_colour` is 4:2:0 subsampling. */
bool codec_write_jpeg(struct arena *arena, const struct image *image, int quality,
                      bool halve_colour, struct text *bytes);
bool codec_write_png(struct arena *arena, const struct image *image, struct text *bytes);
