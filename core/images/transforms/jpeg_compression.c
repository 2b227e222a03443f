/* Encodes the image as a JPEG of low quality and decodes it again. */
#include "core/images/codec_formats.h"
#include "core/images/transform.h"

static bool apply(const struct transform_call *call)
{
    struct text file;
    struct stored_image stored;
    struct error error;
    /* A file that we wrote fails to read only for want of memory. */
    if (!codec_write_jpeg(call->scratch, call->in, (int)call->parameters[0], true, &file) ||
        !codec_read_jpeg(call->scratch, file, &stored, &error)) {
        return false;
    }
    memcpy(call->out->pixels, stored.image.pixels, image_size(call->out));
    return true;
}

const struct transform transform_jpeg_compression = {
    .name = "jpeg_compression",
    .group = "digital",
    .description = "Saves the image as a poor JPEG and reads it back.",
    .parameter_names = {"quality"},
    .parameters = {{25}, {18}, {15}, {10}, {7}},
    .apply = apply,
};
