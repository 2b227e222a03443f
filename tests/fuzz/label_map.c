/* The bytes as a label map: its runs must cover every pixel once. */
#include <stdlib.h>

#include "core/images/label_image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create(16 << 20, NULL);
    struct text bytes =
        arena ? text_copy(arena, (struct text){(const char *)data, size}) : (struct text){0};
    struct label_image image = {.arena = arena};
    struct error error;
    if (bytes.data && label_image_decode(arena, bytes, &image, &error)) {
        uint32_t end = 0;
        for (size_t i = 0; i < image.run_count; i++) {
            if (image.runs[i].end <= end || image.runs[i].value >= LABEL_VALUE_COUNT) {
                abort();
            }
            end = image.runs[i].end;
        }
        if (end == 0 || end != image.width * image.height) {
            abort();
        }
    }
    arena_destroy(arena);
    return 0;
}
