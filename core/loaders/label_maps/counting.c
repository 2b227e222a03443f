#include "core/loaders/label_maps/counting.h"

#include "core/base/hash.h"
#include "core/images/image.h"

/* What one thread reuses from pair to pair. */
struct pixel_counter {
    struct label_image truth;
    struct label_image prediction;
    uint32_t *slot_of_value; /* its index in `classes` plus 1, or 0 */
    struct class_pixels *classes;
    uint32_t class_count;
};

struct label_map_counting {
    const struct context *context;
    const struct label_settings *settings;
    const struct label_map_files *truth;
    const struct label_map_files *predictions;
    struct label_map_pair *pairs;
    struct pixel_counter *counters; /* by thread */
};

struct label_map_read {
    struct arena *scratch;
    struct label_image *image;
};

static bool decode_stream(void *data, struct stream *stream, struct error *error)
{
    const struct label_map_read *read = data;
    struct text bytes;
    return stream_read_all(stream, read->scratch, IMAGE_BYTE_LIMIT, &bytes, error) &&
           label_image_decode(read->scratch, bytes, read->image, error);
}

static bool read_map(const struct context *context, const struct label_map_files *files,
                     size_t index, struct label_image *image, struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }

    struct label_map_read read = {scratch.arena, image};
    bool ok = source_read_member(&scratch, files->source, files->paths[index], decode_stream, &read,
                                 error);
    arena_destroy(scratch.arena);
    return ok;
}

static inline struct class_pixels *pixels_of(struct pixel_counter *counter, uint32_t value)
{
    if (counter->slot_of_value[value] == 0) {
        counter->classes[counter->class_count++] = (struct class_pixels){.class_index = value};
        counter->slot_of_value[value] = counter->class_count;
    }
    return &counter->classes[counter->slot_of_value[value] - 1];
}

/* Gives the ignored value one number whatever the job calls it. */
static void normalise_runs(struct label_image *image, const uint16_t *renamed,
                           uint32_t ignore_index)
{
    for (size_t i = 0; i < image->run_count; i++) {
        uint32_t value = renamed ? renamed[image->runs[i].value] : image->runs[i].value;
        image->runs[i].value = value == ignore_index ? LABEL_IGNORED : value;
    }
}

static struct text bytes_of_runs(const struct label_image *image)
{
    return (struct text){(const char *)image->runs, image->run_count * sizeof *image->runs};
}

/* Walks both lists of runs, which end at the same pixel. */
static void count_overlaps(struct pixel_counter *counter, const struct label_image *prediction)
{
    const struct label_run *true_run = counter->truth.runs;
    const struct label_run *predicted_run = prediction->runs;
    uint32_t pixel_count = prediction->width * prediction->height;
    for (uint32_t at = 0; at < pixel_count;) {
        uint32_t end = MIN(true_run->end, predicted_run->end);
        struct class_pixels *class = pixels_of(counter, true_run->value);
        class->truth += end - at;
        if (true_run->value != LABEL_IGNORED) {
            class->hits += true_run->value == predicted_run->value ? end - at : 0;
            pixels_of(counter, predicted_run->value)->predicted += end - at;
        }
        at = end;
        true_run += true_run->end == end;
        predicted_run += predicted_run->end == end;
    }
}

static bool keep_counts(struct arena *arena, struct pixel_counter *counter,
                        struct label_map_counts *counts)
{
    const struct label_image *truth = &counter->truth;
    *counts = (struct label_map_counts){
        .classes = ARENA_NEW(arena, struct class_pixels, counter->class_count),
        .class_count = counter->class_count,
        .width = truth->width,
        .height = truth->height,
        /* Runs store sums of these, so the way it is computed must never change. */
        .truth_hash = hash_text(bytes_of_runs(truth), truth->width),
    };
    for (uint32_t i = 0; counts->classes && i < counter->class_count; i++) {
        counts->classes[i] = counter->classes[i];
        counter->slot_of_value[counter->classes[i].class_index] = 0;
    }
    counter->class_count = 0;
    return counts->classes != NULL;
}

static bool read_prediction(const struct label_map_counting *counting,
                            const struct label_map_pair *pair, struct pixel_counter *counter,
                            struct error *error)
{
    const struct label_map_files *files = counting->predictions;
    struct label_image *image = &counter->prediction;
    if (!read_map(counting->context, files, pair->prediction, image, error)) {
        return false;
    }
    normalise_runs(image, counting->settings->renamed, counting->settings->ignore_index);
    return (image->width == counter->truth.width && image->height == counter->truth.height) ||
           FAIL(error,
                "%s: %.*s is %ux%u, but its truth is %ux%u: save predictions at the truth's size",
                source_name(files->source), TEXT_ARGS(files->paths[pair->prediction]), image->width,
                image->height, counter->truth.width, counter->truth.height);
}

static bool count_pair(void *data, size_t index, size_t thread, struct error *error)
{
    const struct label_map_counting *counting = data;
    struct label_map_pair *pair = &counting->pairs[index];
    struct pixel_counter *counter = &counting->counters[thread];
    bool has_prediction = pair->prediction != IMAGE_NAME_ABSENT;
    if (!read_map(counting->context, counting->truth, pair->truth, &counter->truth, error) ||
        (has_prediction && !read_prediction(counting, pair, counter, error))) {
        return false;
    }
    normalise_runs(&counter->truth, NULL, counting->settings->ignore_index);
    const struct label_image *prediction = has_prediction ? &counter->prediction : &counter->truth;
    count_overlaps(counter, prediction);
    pair->is_identical = text_equal(bytes_of_runs(&counter->truth), bytes_of_runs(prediction));
    if (!keep_counts(counting->context->arena, counter, &pair->counts)) {
        return FAIL_MEMORY(error);
    }
    pair->counts.prediction_hash = hash_text(bytes_of_runs(prediction), 0);
    return true;
}

static struct pixel_counter *create_counters(struct arena *arena, size_t count)
{
    struct pixel_counter *counters = ARENA_NEW(arena, struct pixel_counter, count);
    for (size_t i = 0; counters && i < count; i++) {
        counters[i] = (struct pixel_counter){
            .truth.arena = arena,
            .prediction.arena = arena,
            .slot_of_value = ARENA_NEW(arena, uint32_t, LABEL_IGNORED + 1),
            .classes = ARENA_NEW(arena, struct class_pixels, LABEL_IGNORED + 1),
        };
        if (!counters[i].slot_of_value || !counters[i].classes) {
            return NULL;
        }
    }
    return counters;
}

bool label_maps_count(const struct context *context, const struct label_settings *settings,
                      const struct label_map_files *truth,
                      const struct label_map_files *predictions, struct label_map_pair *pairs,
                      size_t count, struct error *error)
{
    struct arena *scratch = arena_scratch(context->arena);
    struct label_map_counting counting = {context, settings, truth, predictions, pairs, NULL};
    counting.counters = scratch ? create_counters(scratch, context_thread_count(context)) : NULL;
    bool ok = (counting.counters || FAIL_MEMORY(error)) &&
              parallel_for(context, count, count_pair, &counting, error) &&
              source_record_members(truth->source, error) &&
              source_record_members(predictions->source, error);
    arena_destroy(scratch);
    return ok;
}
