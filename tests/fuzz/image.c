/* Image files: our walk over a JPEG's segments, EXIF, and how we drive the codecs. */
#include "core/images/codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create(4 << 20, NULL);
    struct image image;
    struct error error;
    if (arena) {
        image_decode(arena, (struct text){(const char *)data, size}, &image, &error);
    }
    arena_destroy(arena);
    return 0;
}
