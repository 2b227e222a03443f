/* Which file of the images is which unit of the truth.
 *
 * A file and a unit must have the same stem. Where several do, their folders decide, from the
 * innermost outwards, and then their extensions. A tie is no match: a guess could score one picture
 * against another's labels. */
#pragma once

#include "core/base/intern.h"
#include "core/job/inference.h"

enum image_match {
    MATCH_ABSENT,
    MATCH_AMBIGUOUS,
    MATCH_FOUND
};

struct image_matching {
    struct intern names; /* of the files that were matched */
    uint32_t *unit_of_name;
    enum image_match *matches; /* by unit */
};

/* Lists the images without reading any. */
bool matching_build(const struct context *context, struct source *images,
                    const struct dataset *units, struct image_matching *matching,
                    struct error *error);

/* The unit of the file with this name, or INTERN_NONE. */
static inline uint32_t matching_unit(const struct image_matching *matching, struct text name)
{
    uint32_t index = intern_find(&matching->names, name);
    return index == INTERN_NONE ? INTERN_NONE : matching->unit_of_name[index];
}

/* What the truth calls a unit's image. */
static inline struct text matching_name(const struct dataset *units, size_t unit)
{
    bool is_named = units->file_names && units->file_names[unit].size > 0;
    return is_named ? units->file_names[unit] : units->ids[unit];
}
