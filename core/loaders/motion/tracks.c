/* Loads sequences of tracked boxes. Metrics line up their frames, as that depends on config. */
#include "core/data/tracks.h"
#include "core/base/hash.h"
#include "core/formats/format.h"
#include "core/loaders/loader.h"

enum {
    FEWEST_BOXES_OF_A_COPY = 10 /* a few boxes may be right to the last digit by design */
};

static bool load_truth(const struct context *context, const struct load_request *request,
                       struct tracks *tracks, struct error *error)
{
    if (request->clean) {
        const struct tracks *clean = request->clean->content;
        tracks->truth = clean->truth;
        return true;
    }
    const struct format *format = format_recognise(DATA_TRACKS, request->truth, request->options);
    struct tracks_request wanted = {.set = ARENA_NEW(context->arena, struct track_set, 1)};
    if (!wanted.set) {
        return FAIL_MEMORY(error);
    }
    if (!format->read(context, request->truth, &wanted, error)) {
        return false;
    }
    tracks->truth = wanted.set;
    for (size_t i = 0; i < tracks->truth->count; i++) {
        if (tracks->truth->sequences[i].count == 0) {
            context_warn(context, WARNING_EMPTY_TRUTH, "%s: %.*s has no boxes",
                         source_name(request->truth), TEXT_ARGS(tracks->truth->names[i]));
        }
    }
    return true;
}

static bool load_predictions(const struct context *context, const struct load_request *request,
                             struct tracks *tracks, struct error *error)
{
    struct tracks_request wanted = {tracks->truth, &tracks->predictions};
    const struct format *format =
        format_recognise(DATA_TRACKS, request->predictions, request->options);
    return format->read(context, request->predictions, &wanted, error);
}

static bool have_same_boxes(const struct track_boxes *a, const struct track_boxes *b)
{
    size_t numbers = a->count * TRACK_BOX_NUMBERS;
    if (a->count != b->count || a->track_count != b->track_count || !a->numbers != !b->numbers) {
        return false;
    }
    return a->numbers ? memcmp(a->numbers, b->numbers, numbers * sizeof(double)) == 0
                      : memcmp(a->thousandths, b->thousandths, numbers * sizeof(int32_t)) == 0;
}

/* The two inputs' digests differ if the files were only renamed or saved again. */
static void warn_if_copied(const struct context *context, const struct tracks *tracks)
{
    for (size_t i = 0; i < tracks->truth->count; i++) {
        const struct track_boxes *truth = &tracks->truth->sequences[i];
        if (truth->count >= FEWEST_BOXES_OF_A_COPY &&
            have_same_boxes(truth, &tracks->predictions.sequences[i])) {
            context_warn(context, WARNING_PREDICTIONS_ARE_TRUTH,
                         "%.*s: the predicted boxes are exactly the true ones",
                         TEXT_ARGS(tracks->truth->names[i]));
        }
    }
}

static bool check_slice_columns(const struct load_request *request, struct error *error)
{
    for (size_t i = 0; i < request->slice_count; i++) {
        if (strcmp(request->slice_columns[i], "sequence") != 0) {
            return FAIL(error, "slice_by: tracks have only the column \"sequence\", not \"%s\"",
                        request->slice_columns[i]);
        }
    }
    return true;
}

static bool add_slices(struct arena *arena, size_t slice_count, struct dataset *dataset,
                       struct error *error)
{
    struct grouping *slices = ARENA_NEW(arena, struct grouping, slice_count);
    uint32_t *groups = ARENA_NEW(arena, uint32_t, dataset->unit_count);
    if (!slices || !groups) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t unit = 0; unit < dataset->unit_count; unit++) {
        groups[unit] = unit;
    }
    for (size_t i = 0; i < slice_count; i++) {
        slices[i] = (struct grouping){groups, dataset->ids, dataset->unit_count};
    }
    dataset->slices = slices;
    return true;
}

static json_int_t count_boxes(const struct track_set *set)
{
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        count += set->sequences[i].count;
    }
    return (json_int_t)count;
}

static uint64_t fingerprint_of(const struct track_set *truth)
{
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < truth->count; i++) {
        const struct track_boxes *sequence = &truth->sequences[i];
        fingerprint += hash_text(truth->names[i], sequence->fingerprint + sequence->has_classes);
    }
    return fingerprint;
}

static bool load_tracks(const struct context *context, const struct load_request *request,
                        struct dataset *dataset, struct error *error)
{
    struct tracks *tracks = ARENA_NEW(context->arena, struct tracks, 1);
    if (!tracks) {
        return FAIL_MEMORY(error);
    }
    if (!format_check_stated(DATA_TRACKS, request->truth, request->predictions, request->options,
                             error) ||
        !check_slice_columns(request, error) || !load_truth(context, request, tracks, error) ||
        !load_predictions(context, request, tracks, error)) {
        return false;
    }
    warn_if_copied(context, tracks);
    json_t *facts = json_pack("{sI sI}", "true_boxes", count_boxes(tracks->truth),
                              "predicted_boxes", count_boxes(&tracks->predictions));
    *dataset = (struct dataset){.kind = DATA_TRACKS,
                                .content = tracks,
                                .unit_count = tracks->truth->count,
                                .units_before_sampling = tracks->truth->count,
                                .ids = tracks->truth->names,
                                .truth_fingerprint = fingerprint_of(tracks->truth),
                                .facts = json_owned_by(context->arena, facts)};
    return dataset->facts ? add_slices(context->arena, request->slice_count, dataset, error)
                          : FAIL_MEMORY(error);
}

const struct loader tracks_loader = {.units = "sequences",
                                     .options = OPTIONS(&format_option),
                                     .can_slice = true,
                                     .load = load_tracks};
