/* Reads the truth, sorts its images by id and builds its classes. */
#include "core/loaders/boxes/truth.h"

#include <stdlib.h>

#include "core/loaders/boxes/classes.h"

static int by_integer_id(const void *a, const void *b)
{
    return box_integers_compare(((const struct box_image *)a)->id,
                                ((const struct box_image *)b)->id);
}

static int by_text_id(const void *a, const void *b)
{
    return text_compare(((const struct box_image *)a)->id, ((const struct box_image *)b)->id);
}

/* "007" is a name, wherever it stands. */
static bool is_plain_integer(struct text id)
{
    return box_id_is_integer(id) && (id.size == 1 || id.data[0] != '0');
}

static bool order_images(struct arena *arena, struct box_truth *truth, struct error *error)
{
    struct box_input *input = &truth->input;
    bool all_integers = !input->traits.has_text_ids;
    for (size_t i = 0; all_integers && i < input->image_count; i++) {
        all_integers = is_plain_integer(input->images[i].id);
    }
    qsort(input->images, input->image_count, sizeof *input->images,
          all_integers ? by_integer_id : by_text_id);
    struct text *ids = ARENA_NEW(arena, struct text, input->image_count);
    for (size_t i = 0; ids && i < input->image_count; i++) {
        ids[i] = input->images[i].id;
    }
    truth->ids = ids;
    return ids || FAIL_MEMORY(error);
}

static void warn_of_unlisted_objects(const struct context *context,
                                     struct unlisted_objects unlisted, const char *field,
                                     const char *list)
{
    if (unlisted.count > 0) {
        context_warn(
            context, WARNING_ANNOTATIONS_LEFT_OUT,
            "annotations whose %s is not in the truth's \"%s\" are left out, as pycocotools "
            "leaves them: %zu, such as one with \"%.*s\"",
            field, list, unlisted.count, TEXT_ARGS(unlisted.first_id));
    }
}

/* The slice columns, and then that of `resample_by`. NULL when memory is short. */
static const char **list_columns(struct arena *arena, const struct load_request *request)
{
    const char **columns = ARENA_NEW(arena, const char *, request->slice_count + 1);
    for (size_t i = 0; columns && i <= request->slice_count; i++) {
        columns[i] = i < request->slice_count ? request->slice_columns[i] : request->resample_by;
    }
    return columns;
}

bool box_truth_load(const struct context *context, const struct load_request *request,
                    const struct shape_kind *kind, const struct box_truth **loaded,
                    struct error *error)
{
    struct source *source = request->table ? request->table : request->truth;
    struct box_request read_request = {
        .kind = kind,
        .options = request->options,
        .slice_columns = list_columns(context->arena, request),
        .slice_count = request->slice_count + (request->resample_by != NULL),
        .images = request->images,
        .side = SIDE_OBJECTS,
        .wants_both = request->table && !request->units_only,
    };
    struct box_truth *truth = ARENA_NEW(context->arena, struct box_truth, 1);
    if (!truth || !read_request.slice_columns) {
        return FAIL_MEMORY(error);
    }
    if (!box_input_read(context, source, &read_request, &truth->input, error)) {
        return false;
    }
    if (truth->input.image_count == 0) {
        return FAIL(error, "%s: the truth has no images", source_name(source));
    }
    struct unlisted_objects unclassed = {0};
    if (!order_images(context->arena, truth, error) ||
        !box_classes_build(context, &truth->input, request->options, &truth->classes, &unclassed,
                           error)) {
        return FAIL_WITHIN(error, "%s", source_name(source));
    }
    warn_of_unlisted_objects(context, truth->input.unlisted, "image_id", "images");
    warn_of_unlisted_objects(context, unclassed, "category_id", "categories");
    truth->name = source_name(source);
    *loaded = truth;
    return true;
}
