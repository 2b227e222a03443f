#include "core/images/rows.h"

#include "core/base/cpu.h"

struct image_rows {
    struct rows rows;
    const struct image *image;
};

VECTORISED static void levels_to_values(const uint8_t *restrict levels, size_t count,
                                        float *restrict values)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = levels[i];
    }
}

static void read_image(struct rows *rows, int y, float *values)
{
    levels_to_values(image_row(((struct image_rows *)rows)->image, y), rows_size(rows), values);
}

struct rows *rows_of_image(struct arena *arena, const struct image *image)
{
    struct image_rows *stage = ARENA_NEW(arena, struct image_rows, 1);
    if (!stage) {
        return NULL;
    }
    *stage = (struct image_rows){{image->width, image->height, IMAGE_CHANNELS, read_image}, image};
    return &stage->rows;
}

VECTORISED void rows_to_levels(const float *values, size_t count, uint8_t *levels)
{
    for (size_t i = 0; i < count; i++) {
        levels[i] = image_level(values[i]);
    }
}

bool rows_store(struct arena *arena, struct rows *rows, uint8_t *levels)
{
    float *values = rows ? ARENA_NEW(arena, float, rows_size(rows)) : NULL;
    if (!values) {
        return false;
    }
    for (int y = 0; y < rows->height; y++) {
        rows->read(rows, y, values);
        rows_to_levels(values, rows_size(rows), levels + (size_t)y * rows_size(rows));
    }
    return true;
}

int border_index(enum border border, int index, int count)
{
    if (border == BORDER_NEAREST || count == 1 || (index >= 0 && index < count)) {
        return image_clamp(index, 0, count - 1);
    }
    int period = border == BORDER_REFLECT ? 2 * count : 2 * count - 2;
    int phase = (index % period + period) % period;
    return phase < count ? phase : period - phase - (border == BORDER_REFLECT);
}
