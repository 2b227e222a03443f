#include "server/inference/image_file.h"

bool image_file_read(struct arena *arena, struct stream *stream, struct image *image,
                     struct error *error)
{
    struct arena *scratch = arena_scratch(arena);
    if (!scratch) {
        return FAIL_MEMORY(error);
    }
    struct text bytes;
    bool read = stream_read_all(stream, scratch, IMAGE_BYTE_LIMIT, &bytes, error) &&
                image_decode(arena, bytes, image, error);
    arena_destroy(scratch);
    return read;
}
