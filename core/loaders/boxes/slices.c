/* Groups the images by the slice columns. */
#include "core/loaders/boxes/joined.h"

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

static bool add_group(struct class_names *names, struct text cell, const char *column,
                      uint32_t *group, struct error *error)
{
    if (!class_names_add(names, cell.data ? text_trim(cell) : TEXT(""), group, error)) {
        return FAIL_WITHIN(error, "slice_by \"%s\"", column);
    }
    return names->keys.count <= GROUP_LIMIT ||
           FAIL_AS(error, ERROR_LIMIT, "slice_by \"%s\" makes more than %d groups", column,
                   GROUP_LIMIT);
}

static bool group_images(struct arena *arena, const struct joined_images *joined, size_t column,
                         struct grouping *grouping, struct error *error)
{
    const char *name = joined->request->slice_columns[column];
    bool in_truth = has_column(&joined->truth->input, column);
    if (!in_truth &&
        (joined->request->truth_is_authoritative || !has_column(joined->predictions, column))) {
        return FAIL(error,
                    "slice_by names \"%s\", which is neither a key of the COCO \"images\" nor a "
                    "column of the per-image rows%s",
                    name, joined->request->truth_is_authoritative ? " in the truth" : "");
    }
    struct class_names names = {.keys.arena = arena,
                                .letter_case =
                                    config_choice(joined->request->options, &letter_case_option)};
    uint32_t *groups = ARENA_NEW(arena, uint32_t, joined->count);
    for (size_t i = 0; groups && i < joined->count; i++) {
        const struct image_pair *pair = &joined->pairs[i];
        struct text cell = cell_of(in_truth ? pair->truth : pair->predicted, column);
        if (!add_group(&names, cell, name, &groups[i], error)) {
            return false;
        }
    }
    /* A group that the sample missed is still a group, which no check may pass without. */
    const struct box_input *input = in_truth ? &joined->truth->input : joined->predictions;
    for (size_t i = 0; joined->request->sample && i < input->image_count; i++) {
        uint32_t unused;
        if (!add_group(&names, cell_of(&input->images[i], column), name, &unused, error)) {
            return false;
        }
    }
    *grouping = (struct grouping){groups, names.names, names.keys.count};
    return groups || FAIL_MEMORY(error);
}

bool box_truth_clusters(struct arena *arena, const struct load_request *request,
                        const struct box_input *truth, struct grouping *clusters,
                        struct error *error)
{
    struct intern names = {.arena = arena};
    uint32_t *groups = ARENA_NEW(arena, uint32_t, truth->image_count);
    for (size_t i = 0; groups && i < truth->image_count; i++) {
        struct text cell = cell_of(&truth->images[i], request->slice_count);
        cell = cell.data ? text_trim(cell) : cell;
        if (cell.size == 0) {
            return FAIL(
                error,
                "resample_by names \"%s\", but the truth has no value of it for image \"%.*s\"",
                request->resample_by, TEXT_ARGS(truth->images[i].id));
        }
        if ((groups[i] = intern_add(&names, cell)) == INTERN_NONE) {
            return FAIL_MEMORY(error);
        }
    }
    *clusters = (struct grouping){groups, names.texts, names.count};
    return groups || FAIL_MEMORY(error);
}

bool joined_slices(const struct context *context, const struct joined_images *joined,
                   const struct grouping **slices, struct error *error)
{
    size_t count = joined->request->slice_count;
    struct grouping *groupings = ARENA_NEW(context->arena, struct grouping, count);
    for (size_t i = 0; groupings && i < count; i++) {
        if (!group_images(context->arena, joined, i, &groupings[i], error)) {
            return false;
        }
    }
    *slices = groupings;
    return groupings || FAIL_MEMORY(error);
}
