#include "core/images/row_stage.h"

#include "core/base/cpu.h"

struct image_stage {
    struct row_stage rows;
    const struct image *image;
};

VECTORISED static void levels_to_values(const uint8_t *restrict levels, size_t count,
                                        float *restrict values)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = levels[i];
    }
}

static void read_image(struct row_stage *rows, int y, float *values)
{
    levels_to_values(image_row(((struct image_stage *)rows)->image, y), stage_row_size(rows),
                     values);
}

struct row_stage *stage_of_image(struct arena *arena, const struct image *image)
{
    struct image_stage *stage = ARENA_NEW(arena, struct image_stage, 1);
    if (!stage) {
        return NULL;
    }
    *stage = (struct image_stage){{image->width, image->height, IMAGE_CHANNELS, read_image}, image};
    return &stage->rows;
}

VECTORISED void rows_to_levels(const float *values, size_t count, uint8_t *levels)
{
    for (size_t i = 0; i < count; i++) {
        levels[i] = image_level(values[i]);
    }
}

bool stage_store(struct arena *arena, struct row_stage *rows, uint8_t *levels)
{
    float *values = rows ? ARENA_NEW(arena, float, stage_row_size(rows)) : NULL;
    if (!values) {
        return false;
    }
    for (int y = 0; y < rows->height; y++) {
        rows->read(rows, y, values);
        rows_to_levels(values, stage_row_size(rows), levels + (size_t)y * stage_row_size(rows));
    }
    return true;
}

int border_index(enum border_mode border, int index, int count)
{
    if (border == BORDER_NEAREST || count == 1 || (index >= 0 && index < count)) {
        return image_clamp(index, 0, count - 1);
    }
    int period = border == BORDER_REFLECT ? 2 * count : 2 * count - 2;
    int phase = (index % period + period) % period;
    return phase < count ? phase : period - phase - (border == BORDER_REFLECT);
}
