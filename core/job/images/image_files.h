/* Finds and reads the file in `dataset.images` that belongs to each unit of the truth. */
#pragma once

#include "core/base/intern.h"
#include "core/data/dataset.h"
#include "core/images/codec.h"
#include "core/input/image_names.h"
#include "core/input/source.h"

struct image_files {
    struct intern names;    /* of the files that share a stem with some unit */
    uint32_t *unit_of_file; /* by index in `names`; INTERN_NONE if it is no unit's */
    uint32_t *file_of_unit; /* or IMAGE_NAME_ABSENT or IMAGE_NAME_AMBIGUOUS */
};

/* Lists the images without reading any. */
bool image_files_find(const struct context *context, struct source *images,
                      const struct dataset *units, struct image_files *files, struct error *error);

/* The unit of the file with this name, or INTERN_NONE. */
static inline uint32_t image_files_unit(const struct image_files *files, struct text name)
{
    uint32_t index = intern_find(&files->names, name);
    return index == INTERN_NONE ? INTERN_NONE : files->unit_of_file[index];
}

/* What the truth calls a unit's image. */
static inline struct text unit_image_name(const struct dataset *units, size_t unit)
{
    if (units->file_names && units->file_names[unit].size > 0) {
        return units->file_names[unit];
    }
    return units->ids ? units->ids[unit] : TEXT("");
}

/* Decodes the stream into `arena`. */
bool image_file_read(struct arena *arena, struct stream *stream, struct image *image,
                     struct error *error);

/* Whether the error is about this file alone, so that the other files can still be read. */
static inline bool image_file_is_bad(const struct error *error)
{
    return error->kind == ERROR_INPUT || error->kind == ERROR_LIMIT;
}
