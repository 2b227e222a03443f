/* Loads label maps: pairs each true map with its prediction, and keeps their pixel counts. */
#include "core/loaders/loader.h"
#include "core/base/hash.h"
#include "core/base/intern.h"
#include "core/loaders/label_maps/classes.h"

enum {
    FEWEST_PIXELS_OF_A_COPY = 200 /* a few pixels may all be right by design */
};

/* What the variants share with the clean dataset. */
struct label_map_truth {
    struct label_settings settings;
    struct label_map_files files;
    const struct text *ids; /* by file */
    struct selection sampled;
};

/* The value of a KEY=VALUE folder in the path, or for the column "folder" the innermost folder. */
static bool find_group(struct text folder, const char *column, struct text *group)
{
    size_t size = strlen(column);
    *group = text_file_name(folder);
    for (struct text rest = folder; rest.size > 0;) {
        struct text part = text_file_name(rest);
        if (part.size > size && text_starts_with(part, column) && part.data[size] == '=') {
            *group = text_between(part.data + size + 1, part.data + part.size);
            return true;
        }
        rest.size -= part.size + (part.size < rest.size);
    }
    return strcmp(column, "folder") == 0;
}

/* Every map names its group, so that a group which the sample missed is still known. */
static bool group_units(struct arena *arena, const struct label_map_truth *truth,
                        const char *column, struct grouping *grouping, struct error *error)
{
    struct intern names = {.arena = arena};
    uint32_t *groups = ARENA_NEW(arena, uint32_t, truth->files.count);
    for (size_t i = 0; i < truth->files.count; i++) {
        struct text group;
        if (!find_group(truth->files.names[i].folder, column, &group)) {
            return FAIL(
                error,
                "label maps are grouped by \"folder\", or by folders named like %.100s=VALUE, "
                "and %.*s lies in no such folder",
                column, TEXT_ARGS(truth->files.paths[i]));
        }
        if (!groups || (groups[i] = intern_add(&names, group)) == INTERN_NONE) {
            return FAIL_MEMORY(error);
        }
    }
    for (size_t unit = 0; unit < truth->sampled.count; unit++) {
        groups[unit] = groups[selection_unit(truth->sampled, unit)];
    }
    *grouping = (struct grouping){groups, names.texts, names.count};
    return names.count <= GROUP_LIMIT ||
           FAIL_AS(error, ERROR_LIMIT, "\"%.100s\" makes more than %d groups", column, GROUP_LIMIT);
}

static bool list_truth(const struct context *context, const struct load_request *request,
                       const struct label_map_truth **listed, struct error *error)
{
    struct label_map_truth *truth = ARENA_NEW(context->arena, struct label_map_truth, 1);
    if (!truth) {
        return FAIL_MEMORY(error);
    }
    *listed = truth;
    if (!label_settings_read(context->arena, request->options, &truth->settings, error) ||
        !label_map_files_list(context, request->truth, NULL, &truth->files, error)) {
        return false;
    }
    truth->ids = label_map_files_ids(context->arena, &truth->files);
    if (!truth->ids) {
        return FAIL_MEMORY(error);
    }
    size_t count = truth->files.count;
    if (!request->resample_by) {
        return sample_select(context, request->sample, truth->ids, count, &truth->sampled, error);
    }
    struct grouping clusters;
    truth->sampled = (struct selection){.count = count};
    return group_units(context->arena, truth, request->resample_by, &clusters, error) &&
           sample_select_clusters(context, request->sample, clusters, count, &truth->sampled,
                                  error);
}

static bool describe_units(struct arena *arena, const struct load_request *request,
                           const struct label_map_truth *truth, struct dataset *dataset,
                           struct error *error)
{
    size_t count = truth->sampled.count;
    struct text *ids = ARENA_NEW(arena, struct text, count);
    struct grouping *slices = ARENA_NEW(arena, struct grouping, request->slice_count);
    if (!ids || !slices) {
        return FAIL_MEMORY(error);
    }
    for (size_t unit = 0; unit < count; unit++) {
        ids[unit] = truth->ids[selection_unit(truth->sampled, unit)];
    }
    *dataset = (struct dataset){.kind = DATA_LABEL_MAPS,
                                .unit_count = count,
                                .units_before_sampling = truth->files.count,
                                .ids = ids,
                                .slices = slices,
                                .cluster_column = request->resample_by};
    for (size_t i = 0; i < request->slice_count; i++) {
        if (!group_units(arena, truth, request->slice_columns[i], &slices[i], error)) {
            return false;
        }
    }
    return !request->resample_by ||
           group_units(arena, truth, request->resample_by, &dataset->clusters, error);
}

/* Predictions that no truth asks for may mean that part of the truth was lost. */
static bool warn_of_unpaired(const struct context *context, const struct label_map_files *files,
                             const uint32_t *partners, size_t truth_count, struct error *error)
{
    bool *is_paired = ARENA_NEW(context->arena, bool, files->count);
    if (!is_paired) {
        return FAIL_MEMORY(error);
    }
    size_t unpaired = files->count;
    for (size_t i = 0; i < truth_count; i++) {
        if (partners[i] < IMAGE_NAME_AMBIGUOUS) {
            is_paired[partners[i]] = true;
            unpaired--;
        }
    }
    if (unpaired > 0) {
        const bool *first = memchr(is_paired, false, files->count);
        context_warn(context, WARNING_MAPS_WITHOUT_TRUTH,
                     "%zu of %zu predicted maps have no true map and were not scored, such as %.*s",
                     unpaired, files->count, TEXT_ARGS(files->paths[first - is_paired]));
    }
    return true;
}

/* Lists the sampled pairs, and after them the true maps that the sample left out. */
static bool pair_maps(const struct context *context, const struct label_map_truth *truth,
                      const struct label_map_files *predictions, struct label_map_pair *pairs,
                      struct error *error)
{
    size_t count = truth->files.count;
    uint32_t *partners = ARENA_NEW(context->arena, uint32_t, count);
    if (!partners || !image_names_pair(context->arena, truth->files.names, count,
                                       predictions->names, predictions->count, partners)) {
        return FAIL_MEMORY(error);
    }
    size_t unit = 0;
    size_t left_out = truth->sampled.count;
    for (uint32_t i = 0; i < count; i++) {
        if (unit == truth->sampled.count || selection_unit(truth->sampled, unit) != i) {
            pairs[left_out++] =
                (struct label_map_pair){.truth = i, .prediction = IMAGE_NAME_ABSENT};
        } else if (partners[i] < IMAGE_NAME_AMBIGUOUS) {
            pairs[unit++] = (struct label_map_pair){.truth = i, .prediction = partners[i]};
        } else {
            return FAIL(error, "%s: %s for the true map %.*s", source_name(predictions->source),
                        partners[i] == IMAGE_NAME_ABSENT ? "there is no prediction"
                                                         : "several files could be the prediction",
                        TEXT_ARGS(truth->files.paths[i]));
        }
    }
    return warn_of_unpaired(context, predictions, partners, count, error);
}

static bool gather_counts(const struct context *context, const struct label_map_pair *pairs,
                          struct label_maps *maps, struct dataset *dataset, struct error *error)
{
    struct label_map_counts *images =
        ARENA_NEW(context->arena, struct label_map_counts, dataset->unit_count);
    json_int_t pixels = 0;
    json_int_t scored = 0;
    bool is_copy = maps->class_count > 1;
    for (size_t unit = 0; images && unit < dataset->unit_count; unit++) {
        images[unit] = pairs[unit].counts;
        pixels += (json_int_t)images[unit].width * images[unit].height;
        for (uint32_t i = 0; i < images[unit].class_count; i++) {
            scored += images[unit].classes[i].truth;
        }
        is_copy &= pairs[unit].is_identical;
        dataset->truth_fingerprint += hash_text(dataset->ids[unit], images[unit].truth_hash);
    }
    if (is_copy && pixels >= FEWEST_PIXELS_OF_A_COPY) {
        context_warn(context, WARNING_PREDICTIONS_ARE_TRUTH,
                     "the predicted maps equal the true ones in every pixel");
    }
    const struct label_settings *settings = &maps->truth->settings;
    json_t *ignored = settings->ignore_index == LABEL_IGNORED
                          ? json_null()
                          : json_integer(settings->ignore_index);
    maps->images = images;
    dataset->content = maps;
    dataset->protocol = json_owned_by(context->arena, json_pack("{so sO*}", "ignore_index", ignored,
                                                                "label_map", settings->label_map));
    dataset->facts = json_owned_by(
        context->arena, json_pack("{sI sI sI}", "classes", (json_int_t)maps->class_count,
                                  "scored_pixels", scored, "ignored_pixels", pixels - scored));
    return (images && dataset->protocol && dataset->facts) || FAIL_MEMORY(error);
}

static bool load_predictions(const struct context *context, const struct load_request *request,
                             struct label_maps *maps, struct dataset *dataset, struct error *error)
{
    const struct label_map_truth *truth = maps->truth;
    const struct dataset *clean = request->clean;
    struct label_map_files predictions;
    struct label_map_pair *pairs =
        ARENA_NEW(context->arena, struct label_map_pair, truth->files.count);
    size_t count = clean ? truth->sampled.count : truth->files.count;
    if (!(pairs || FAIL_MEMORY(error)) ||
        !label_map_files_list(context, request->predictions, &truth->files, &predictions, error) ||
        !pair_maps(context, truth, &predictions, pairs, error) ||
        !label_maps_count(context, &truth->settings, &truth->files, &predictions, pairs, count,
                          error) ||
        !label_maps_index_classes(context, &truth->settings, &truth->files, pairs, count,
                                  clean != NULL, maps, dataset, error) ||
        !gather_counts(context, pairs, maps, dataset, error)) {
        return false;
    }
    if (!clean) {
        return true;
    }
    dataset->removed_classes = clean->removed_classes;
    dataset->removed_class_count = clean->removed_class_count;
    return dataset->truth_fingerprint == clean->truth_fingerprint ||
           FAIL(error, "%s changed while the job ran", source_name(truth->files.source));
}

static bool load_label_maps(const struct context *context, const struct load_request *request,
                            struct dataset *dataset, struct error *error)
{
    struct label_maps *maps = ARENA_NEW(context->arena, struct label_maps, 1);
    if (!maps) {
        return FAIL_MEMORY(error);
    }
    if (request->clean) {
        maps->truth = ((const struct label_maps *)request->clean->content)->truth;
    }
    return (maps->truth || list_truth(context, request, &maps->truth, error)) &&
           describe_units(context->arena, request, maps->truth, dataset, error) &&
           (request->units_only || load_predictions(context, request, maps, dataset, error));
}

static bool copies_maps(const struct dataset *variant, const struct dataset *clean)
{
    const struct label_maps *one = variant->content, *other = clean->content;
    size_t unit = 0;
    while (unit < clean->unit_count &&
           one->images[unit].prediction_hash == other->images[unit].prediction_hash) {
        unit++;
    }
    return unit == clean->unit_count;
}

const struct loader label_maps_loader = {.units = "images",
                                         .options = label_settings_options,
                                         .can_slice = true,
                                         .can_sample = true,
                                         .load = load_label_maps,
                                         .copies_scores = copies_maps};
