#include "core/loaders/boxes/pairing.h"

static struct text cell_of(const struct box_image *image, size_t column)
{
    return image && image->cells ? image->cells[column] : (struct text){0};
}

static bool has_column(const struct box_input *input, size_t column)
{
    for (size_t i = 0; i < input->image_count; i++) {
        if (cell_of(&input->images[i], column).data) {
            return true;
        }
    }
    return false;
}

bool box_input_has_slices(const struct box_input *input, size_t slice_count)
{
    for (size_t i = 0; i < slice_count; i++) {
        if (!has_column(input, i)) {
            return false;
        }
    }
    return true;
}

static bool group_images(struct arena *arena, const struct pairing *pairing, size_t column,
                         struct grouping *grouping, struct error *error)
{
    const char *name = pairing->request->slice_columns[column];
    bool in_truth = has_column(&pairing->truth->input, column);
    if (!in_truth && !has_column(pairing->predictions, column)) {
        return FAIL(error,
                    "slice_by names \"%s\", which is neither a key of the COCO \"images\" nor a "
                    "column of the per-image rows",
                    name);
    }
    struct intern names = {.arena = arena};
    uint32_t *groups = ARENA_NEW(arena, uint32_t, pairing->count);
    for (size_t i = 0; groups && i < pairing->count; i++) {
        const struct image_pair *pair = &pairing->pairs[i];
        struct text cell = cell_of(in_truth ? pair->truth : pair->predicted, column);
        groups[i] = intern_add(&names, cell.data ? text_trim(cell) : TEXT(""));
        if (groups[i] == INTERN_NONE) {
            return FAIL_MEMORY(error);
        }
        if (names.count > GROUP_LIMIT) {
            return FAIL_AS(error, ERROR_LIMIT, "slice_by \"%s\" makes more than %d groups", name,
                           GROUP_LIMIT);
        }
    }
    *grouping = (struct grouping){groups, names.texts, names.count};
    return groups || FAIL_MEMORY(error);
}

bool pairing_slices(const struct work *work, const struct pairing *pairing,
                    const struct grouping **slices, struct error *error)
{
    size_t count = pairing->request->slice_count;
    struct grouping *groupings = ARENA_NEW(work->arena, struct grouping, count);
    for (size_t i = 0; groupings && i < count; i++) {
        if (!group_images(work->arena, pairing, i, &groupings[i], error)) {
            return false;
        }
    }
    *slices = groupings;
    return groupings || FAIL_MEMORY(error);
}
