/* Makes a detection dataset of a truth and predictions in any two formats. */
#include "core/base/number.h"
#include "core/formats/tables/options.h"
#include "core/loaders/boxes/classes.h"
#include "core/loaders/boxes/join.h"
#include "core/loaders/boxes/joined.h"

static const struct option complete_option = {
    .name = "complete",
    .type = OPTION_BOOLEAN,
    .help = "Vouches that the model saw every image, which a bare list of results or a folder of "
            "predictions cannot show.",
    .fallback = "false",
};

/* A dataset's content, with what its variants reuse. */
struct loaded_boxes {
    struct boxes boxes; /* first, so that metrics see a struct boxes */
    const struct box_truth *truth;
    struct selection kept;
};

/* The parsed inputs. A variant reads no truth, since it shares the clean input's. */
struct box_inputs {
    const struct context *context;
    const struct load_request *request;
    const struct shape_kind *kind;
    const struct box_truth *truth;
    struct box_input predictions;
};

static struct source *predictions_source(const struct load_request *request)
{
    return request->table ? request->table : request->predictions;
}

/* Only the truth can tell whether the predictions must supply a slice column, and how many
 * keypoints a YOLO line has. */
static bool awaits_truth(const struct load_request *request)
{
    return !request->clean &&
           (request->slice_count > 0 ||
            (request->predictions && source_probe(request->predictions)->is_collection));
}

static bool read_input(void *data, size_t side, size_t thread, struct error *error)
{
    (void)thread;
    struct box_inputs *inputs = data;
    const struct load_request *request = inputs->request;
    if (side == SIDE_OBJECTS) {
        return request->clean ||
               box_truth_load(inputs->context, request, inputs->kind, &inputs->truth, error);
    }
    bool lacks_slices =
        awaits_truth(request) && !box_input_has_slices(&inputs->truth->input, request->slice_count);
    struct box_request read_request = {
        .kind = inputs->kind,
        .options = request->options,
        .slice_columns = request->slice_columns,
        .slice_count = lacks_slices ? request->slice_count : 0,
        .side = SIDE_DETECTIONS,
        .wants_both = request->clean,
        .point_count =
            request->clean || awaits_truth(request) ? inputs->truth->input.traits.point_count : 0,
    };
    return box_input_read(inputs->context, predictions_source(request), &read_request,
                          &inputs->predictions, error);
}

static bool has_own_predictions(const struct load_request *request)
{
    return request->clean || !(request->table || request->units_only);
}

/* Reads both inputs at once where possible, since hashing one occupies a whole thread. */
static bool read_inputs(struct box_inputs *inputs, struct error *error)
{
    size_t count = has_own_predictions(inputs->request) ? SIDE_COUNT : 1;
    struct context context = *inputs->context;
    context.executor = awaits_truth(inputs->request) ? NULL : context.executor;
    return parallel_for(&context, count, read_input, inputs, error);
}

static bool sample_images(const struct context *context, const struct load_request *request,
                          struct loaded_boxes *loaded, struct dataset *dataset, struct error *error)
{
    const struct box_input *truth = &loaded->truth->input;
    if (!request->resample_by) {
        return sample_select(context, request->sample, loaded->truth->ids, truth->image_count,
                             &loaded->kept, error);
    }
    struct grouping all;
    if (!box_truth_clusters(context->arena, request, truth, &all, error) ||
        !sample_select_clusters(context, request->sample, all, truth->image_count, &loaded->kept,
                                error)) {
        return false;
    }
    uint32_t *groups = ARENA_NEW(context->arena, uint32_t, loaded->kept.count);
    for (size_t i = 0; groups && i < loaded->kept.count; i++) {
        groups[i] = all.groups[selection_unit(loaded->kept, i)];
    }
    dataset->clusters = (struct grouping){groups, all.names, all.count};
    dataset->cluster_column = request->resample_by;
    return groups || FAIL_MEMORY(error);
}

/* The classes that have objects in the truth, but none on the sampled images. */
static bool list_removed_classes(struct arena *arena, const struct loaded_boxes *loaded,
                                 struct dataset *dataset)
{
    enum {
        IN_TRUTH = 1,
        IN_SAMPLE = 2
    };
    const struct box_truth *truth = loaded->truth;
    const struct intern *names = &truth->classes.names;
    uint8_t *seen = ARENA_NEW(arena, uint8_t, names->count);
    struct text *removed = ARENA_NEW(arena, struct text, names->count);
    if (!seen || !removed) {
        return false;
    }
    for (size_t image = 0, next = 0; image < truth->input.image_count; image++) {
        bool is_kept = next < loaded->kept.count && selection_unit(loaded->kept, next) == image;
        struct box_list objects = truth->input.images[image].boxes[SIDE_OBJECTS];
        for (size_t i = 0; i < objects.count; i++) {
            seen[objects.items[i].label] |=
                objects.items[i].crowd ? 0 : IN_TRUTH | (is_kept ? IN_SAMPLE : 0);
        }
        next += is_kept;
    }
    for (size_t i = 0; i < names->count; i++) {
        if (seen[i] == IN_TRUTH) {
            removed[dataset->removed_class_count++] = names->texts[i];
        }
    }
    dataset->removed_classes = removed;
    return true;
}

static bool list_units(const struct context *context, const struct load_request *request,
                       struct loaded_boxes *loaded, struct dataset *dataset, struct error *error)
{
    const struct box_input *truth = &loaded->truth->input;
    if (!sample_images(context, request, loaded, dataset, error)) {
        return false;
    }
    struct text *ids = ARENA_NEW(context->arena, struct text, loaded->kept.count);
    struct text *file_names = ARENA_NEW(context->arena, struct text, loaded->kept.count);
    if (!ids || !file_names) {
        return FAIL_MEMORY(error);
    }
    bool all_named = !truth->traits.is_files;
    for (size_t i = 0; i < loaded->kept.count; i++) {
        const struct box_image *image = &truth->images[selection_unit(loaded->kept, i)];
        ids[i] = image->id;
        file_names[i] = image->file_name;
        all_named &= image->file_name.size > 0;
    }
    dataset->unit_count = loaded->kept.count;
    dataset->units_before_sampling = truth->image_count;
    dataset->ids = ids;
    dataset->file_names = all_named ? file_names : NULL;
    return !loaded->kept.units || list_removed_classes(context->arena, loaded, dataset) ||
           FAIL_MEMORY(error);
}

static void reuse_units(const struct dataset *clean, struct loaded_boxes *loaded,
                        struct dataset *dataset)
{
    *loaded = *(const struct loaded_boxes *)clean->content;
    dataset->unit_count = clean->unit_count;
    dataset->units_before_sampling = clean->units_before_sampling;
    dataset->ids = clean->ids;
    dataset->file_names = clean->file_names;
    dataset->slices = clean->slices;
    dataset->clusters = clean->clusters;
    dataset->cluster_column = clean->cluster_column;
    dataset->removed_classes = clean->removed_classes;
    dataset->removed_class_count = clean->removed_class_count;
    dataset->truth_fingerprint = clean->truth_fingerprint;
}

static bool check_table(const struct joined_images *joined, struct error *error)
{
    const struct box_traits *traits = &joined->predictions->traits;
    return !joined->request->table || (!traits->is_coco && !traits->is_files) ||
           FAIL(error,
                "%s: a \"table\" must have a row for each image; COCO JSON and label files go in "
                "\"truth\" and \"predictions\"",
                joined->predictions_name);
}

/* One `format` serves both inputs, so it need fit only one. A variant may inherit both settings
 * from the clean input. */
static bool check_stated_formats(const struct joined_images *joined, struct error *error)
{
    const struct config *options = joined->request->options;
    const struct box_input *truth = &joined->truth->input, *predictions = joined->predictions;
    int choice = config_choice(options, &format_option),
        box_format = config_choice(options, &box_format_option);
    if (joined->request->clean) {
        return true;
    }
    /* Rows of images may be in any table format. */
    enum data_kind kind =
        choice >= 0 && formats[choice]->kind == DATA_TABLE ? DATA_TABLE : DATA_BOXES;
    if (!format_check_stated(kind, joined->request->truth, predictions_source(joined->request),
                             options, error)) {
        return false;
    }
    int fixed = predictions->traits.normalized ? BOX_CXCYWH : BOX_XYXY;
    return box_format < 0 || !predictions->traits.is_files || box_format == fixed ||
           truth->format == &image_rows_format ||
           FAIL(error,
                "%s: \"box_format\" is \"%s\", but it applies only to JSON and rows, and %s files "
                "always hold %s",
                joined->predictions_name, box_format_option.choices[box_format],
                predictions->format->name, box_format_option.choices[fixed]);
}

/* Converters make COCO documents out of result lists: they list only the images with detections,
 * and count them off under ids of their own. A list that was cut from the truth's, or from a longer
 * one, looks otherwise. */
static bool looks_converted(const struct joined_images *joined)
{
    const struct box_input *predictions = joined->predictions;
    bool has_own_ids = false;
    for (size_t i = 0; i < joined->count; i++) {
        const struct image_pair *pair = &joined->pairs[i];
        has_own_ids |= pair->predicted && !text_equal(pair->predicted->id, pair->truth->id);
    }
    if (!predictions->traits.is_coco || !has_own_ids) {
        return false;
    }
    size_t first_id = text_is(predictions->images[0].id, "1");
    for (size_t i = 0; i < predictions->image_count; i++) {
        const struct box_image *image = &predictions->images[i];
        double id;
        if (image->boxes[SIDE_DETECTIONS].count == 0 ||
            !number_parse(image->id.data, image->id.size, &id) || id != (double)(first_id + i)) {
            return false;
        }
    }
    return true;
}

/* A converted document is read as a bare result list if the dataset says `complete`, or if it is
 * the clean input and lacks under a tenth of the images.
 */
static bool is_bare_list(const struct joined_images *joined, size_t missing)
{
    const struct load_request *request = joined->request;
    return looks_converted(joined) && (config_flag(request->options, &complete_option) ||
                                       (!request->clean && missing * 10 < joined->count));
}

/* An input that lists its images says which ones the model saw. */
static bool check_coverage(const struct context *context, struct joined_images *joined,
                           struct error *error)
{
    const struct box_traits *traits = &joined->predictions->traits;
    joined->covers_all = traits->lists_images;
    const struct box_image *first = NULL;
    size_t missing = 0;
    for (size_t i = 0; joined->covers_all && i < joined->count; i++) {
        const struct image_pair *pair = &joined->pairs[i];
        if (!pair->predicted || !pair->predicted->has[SIDE_DETECTIONS]) {
            first = missing++ ? first : pair->truth;
        }
    }
    if (first && is_bare_list(joined, missing)) {
        joined->covers_all = false;
        context_warn(
            context, WARNING_IMAGES_NOT_LISTED,
            "the predictions list only images with detections, so the %zu that they leave out, "
            "such as \"%.*s\", are taken to have none",
            missing, TEXT_ARGS(first->id));
        return true;
    }
    return !first ||
           FAIL(error, "%s: %zu of %zu images %s never processed, such as \"%.*s\": it %s",
                joined->predictions_name, missing, joined->count, missing == 1 ? "was" : "were",
                TEXT_ARGS(first->id),
                traits->is_coco
                    ? "is not in this document's \"images\" (list it there if the model saw it and "
                      "detected nothing)"
                    : "has no \"predictions\" ([] would say that nothing was detected)");
}

static bool pair_images(const struct context *context, struct joined_images *joined,
                        struct selection kept, const char **joined_by, struct error *error)
{
    const struct box_input *truth = &joined->truth->input;
    struct box_join join;
    if (!box_join_images(context, truth, joined->predictions, &join, error)) {
        return FAIL_WITHIN(error, "%s", joined->predictions_name);
    }
    *joined_by = join.key;
    joined->count = kept.count;
    joined->pairs = ARENA_NEW(context->arena, struct image_pair, kept.count);
    if (!joined->pairs) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < kept.count; i++) {
        size_t image = selection_unit(kept, i);
        joined->pairs[i].truth = &truth->images[image];
        joined->pairs[i].predicted = join.predicted[image];
    }
    return check_coverage(context, joined, error);
}

static bool fill_boxes(struct arena *arena, const struct joined_images *joined, struct boxes *boxes)
{
    const struct config *options = joined->request->options;
    const struct box_classes *classes = &joined->truth->classes;
    struct image_size *sizes = ARENA_NEW(arena, struct image_size, joined->count);
    for (size_t i = 0; sizes && i < joined->count; i++) {
        sizes[i] = (struct image_size){joined->pairs[i].width, joined->pairs[i].height};
    }
    *boxes = (struct boxes){
        .image_count = joined->count,
        .objects = joined->lists[SIDE_OBJECTS],
        .detections = joined->lists[SIDE_DETECTIONS],
        .object_count = box_lists_total(joined->lists[SIDE_OBJECTS], joined->count),
        .detection_count = box_lists_total(joined->lists[SIDE_DETECTIONS], joined->count),
        .kind = joined->kind,
        .object_shapes = joined->object_shapes,
        .detection_shapes = joined->predictions->shapes[SIDE_DETECTIONS],
        .point_count = joined->point_count,
        .sizes = sizes,
        .classes = classes,
        .labels = box_labels_build(arena, joined->predictions, options, classes),
        .label_count = joined->predictions->labels[SIDE_DETECTIONS].count,
        .label_map = config_get(options, &label_map_option)->json,
        .in_pixels = joined->in_pixels,
        .has_one_score = joined_has_one_score(joined),
    };
    return boxes->labels && sizes;
}

static json_t *protocol_of(const struct joined_images *joined, const char *joined_by)
{
    static const struct option *const stated[] = {&box_format_option, &image_size_option,
                                                  &letter_case_option};
    const struct config *options = joined->request->options;
    json_t *protocol =
        json_pack("{ss ss}", "coordinates", joined->in_pixels ? "pixels" : "normalized",
                  "images_joined_by", joined_by);
    if (joined->predictions->traits.format_unknown) {
        json_put(&protocol, box_format_option.name,
                 json_string(box_format_option.choices[BOX_XYWH]));
    }
    if (joined->kind) {
        json_put(&protocol, "overlap", json_string(joined->kind->measure));
    }
    const json_t *label_map = config_get(options, &label_map_option)->json;
    if (label_map) {
        json_put(&protocol, "dataset_label_map", json_deep_copy(label_map));
    }
    for (size_t i = 0; i < COUNT_OF(stated); i++) {
        const json_t *value = config_get(options, stated[i])->json;
        if (value) {
            json_put(&protocol, stated[i]->name, json_deep_copy(value));
        }
    }
    return protocol;
}

static bool describe(struct arena *arena, const struct joined_images *joined, const char *joined_by,
                     struct dataset *dataset)
{
    const struct boxes *boxes = dataset->content;
    for (size_t i = 0; i < boxes->image_count; i++) {
        dataset->units_with_predictions += boxes->detections[i].count > 0;
    }
    dataset->coverage_unknown = !joined->covers_all;
    dataset->protocol = json_owned_by(arena, protocol_of(joined, joined_by));
    dataset->facts = json_owned_by(
        arena,
        json_pack("{sI sI sI sI}", "classes", (json_int_t)boxes->classes->names.count, "objects",
                  (json_int_t)boxes->object_count, "detections", (json_int_t)boxes->detection_count,
                  "images_with_detections", (json_int_t)dataset->units_with_predictions));
    return dataset->protocol && dataset->facts;
}

static bool add_predictions(const struct box_inputs *inputs, struct loaded_boxes *loaded,
                            struct dataset *dataset, struct error *error)
{
    const struct context *context = inputs->context;
    const struct load_request *request = inputs->request;
    struct joined_images joined = {
        .request = request,
        .kind = inputs->kind,
        .truth = loaded->truth,
        .predictions = has_own_predictions(request) ? &inputs->predictions : &loaded->truth->input,
        .predictions_name = source_name(predictions_source(request)),
    };
    const char *joined_by;
    if (!check_table(&joined, error) || !check_stated_formats(&joined, error) ||
        !pair_images(context, &joined, loaded->kept, &joined_by, error) ||
        !joined_scale(context, &joined, error)) {
        return false;
    }
    bool checked = request->clean ? joined_check_labels(context, &joined, error)
                                  : joined_slices(context, &joined, &dataset->slices, error);
    if (!checked || (joined.kind && !joined_prepare_shapes(context, &joined, error)) ||
        (!request->clean &&
         !joined_fingerprint(context, &joined, &dataset->truth_fingerprint, error))) {
        return false;
    }
    joined.covers_all |= config_flag(request->options, &complete_option);
    return (joined_check_plausibility(context, &joined) &&
            fill_boxes(context->arena, &joined, &loaded->boxes) &&
            describe(context->arena, &joined, joined_by, dataset)) ||
           FAIL_MEMORY(error);
}

static bool load(enum data_kind data, const struct shape_kind *kind, const struct context *context,
                 const struct load_request *request, struct dataset *dataset, struct error *error)
{
    struct loaded_boxes *loaded = ARENA_NEW(context->arena, struct loaded_boxes, 1);
    if (!loaded) {
        return FAIL_MEMORY(error);
    }
    dataset->kind = data;
    dataset->content = loaded;
    const struct loaded_boxes *clean = request->clean ? request->clean->content : NULL;
    struct box_inputs inputs = {
        .context = context, .request = request, .kind = kind, .truth = clean ? clean->truth : NULL};
    if (!read_inputs(&inputs, error)) {
        return false;
    }
    loaded->truth = inputs.truth;
    if (request->clean) {
        reuse_units(request->clean, loaded, dataset);
    } else if (!list_units(context, request, loaded, dataset, error)) {
        return false;
    }
    return request->units_only || add_predictions(&inputs, loaded, dataset, error);
}

static const struct option *const dataset_fields[] = {
    &format_option,    &classes_option,  &image_size_option,  &box_format_option,
    &label_map_option, &complete_option, &letter_case_option, &columns_option,
    &delimiter_option, &encoding_option, &sheet_option,       NULL};

#define DETECTION_LOADER(name, data, kind)                                                         \
    static bool load_##name(const struct context *context, const struct load_request *request,     \
                            struct dataset *dataset, struct error *error)                          \
    {                                                                                              \
        return load(data, kind, context, request, dataset, error);                                 \
    }                                                                                              \
    const struct loader name##_loader = {                                                          \
        .units = "images",                                                                         \
        .options = dataset_fields,                                                                 \
        .roles = image_row_roles,                                                                  \
        .accepts_table = true,                                                                     \
        .can_slice = true,                                                                         \
        .can_sample = true,                                                                        \
        .can_infer = (data) == DATA_BOXES,                                                         \
        .infers_boxes = true,                                                                      \
        .load = load_##name,                                                                       \
        .class_name = box_class_name,                                                              \
        .copies_scores = boxes_copy_detections,                                                    \
    }

DETECTION_LOADER(boxes, DATA_BOXES, NULL);
DETECTION_LOADER(masks, DATA_MASKS, &mask_kind);
DETECTION_LOADER(keypoints, DATA_KEYPOINTS, &keypoints_kind);
DETECTION_LOADER(oriented_boxes, DATA_ORIENTED_BOXES, &quad_kind);
