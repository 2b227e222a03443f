#include "core/job/samples/thumbnails.h"

#include <math.h>

#include "core/images/resize.h"
#include "core/images/transform.h"
#include "core/job/images/image_files.h"

enum {
    THUMBNAIL_SIDE = 256,
    THUMBNAILS_PER_LIST = 24,
    THUMBNAIL_LIMIT = 96,          /* different pictures in one run */
    THUMBNAIL_BYTE_LIMIT = 2 << 20 /* of their text, with repeats */
};

struct thumbnail_request {
    json_t *sample;
    size_t unit;
    const struct job_variant *variant; /* or NULL */
};

struct thumbnail {
    size_t unit;
    const struct transform *transform; /* NULL for the clean image */
    int severity;
    struct text url; /* empty until it is made */
    int width;       /* of the full image */
    int height;
};

struct thumbnail_set {
    const struct context *context;
    const struct dataset *units;
    int64_t seed;
    struct image_files files;
    struct thumbnail items[THUMBNAIL_LIMIT];
    size_t count;
    struct thumbnail_request *requests; /* the most wanted first */
    size_t request_count;
    size_t request_capacity;
};

static struct thumbnail clean_of(const struct thumbnail_request *request)
{
    return (struct thumbnail){.unit = request->unit};
}

/* The same as the clean one unless Assay can apply the request's transform. */
static struct thumbnail corrupted_of(const struct thumbnail_request *request)
{
    const struct job_variant *variant = request->variant;
    double severity = variant ? json_number_value(variant->severity) : 0;
    bool applies = variant && variant->transform && severity >= 1 && severity <= SEVERITY_COUNT &&
                   severity == trunc(severity);
    const struct transform *transform = applies ? transform_find(variant->transform) : NULL;
    return (struct thumbnail){
        .unit = request->unit, .transform = transform, .severity = transform ? (int)severity : 0};
}

static const struct thumbnail *find(const struct thumbnail_set *set, struct thumbnail wanted)
{
    for (const struct thumbnail *item = set->items; item < set->items + set->count; item++) {
        if (item->unit == wanted.unit && item->transform == wanted.transform &&
            item->severity == wanted.severity) {
            return item;
        }
    }
    return NULL;
}

static void plan(struct thumbnail_set *set, struct thumbnail wanted)
{
    if (set->count < THUMBNAIL_LIMIT && !find(set, wanted) &&
        set->files.file_of_unit[wanted.unit] < IMAGE_NAME_AMBIGUOUS) {
        set->items[set->count++] = wanted;
    }
}

static bool is_planned(void *data, struct text name)
{
    const struct thumbnail_set *set = data;
    return find(set, (struct thumbnail){.unit = image_files_unit(&set->files, name)}) != NULL;
}

static int shrunk(int side, const struct image *image)
{
    double scale = fmin(1, THUMBNAIL_SIDE / fmax(image->width, image->height));
    return (int)fmax(1, rint(side * scale));
}

/* The transform is applied at full size, as it was for the model. */
static bool make(const struct thumbnail_set *set, struct arena *scratch, const struct image *clean,
                 struct thumbnail *item, struct error *error)
{
    struct image image = *clean;
    uint64_t seed = transform_seed(set->seed, image_stem(unit_image_name(set->units, item->unit)));
    if (item->transform &&
        !transform_apply(scratch, item->transform, item->severity, seed, clean, &image, error)) {
        return false;
    }
    struct image small;
    struct text jpeg;
    if (!image_resize(scratch, &image, shrunk(image.width, &image), shrunk(image.height, &image),
                      RESIZE_BILINEAR, &small) ||
        !image_encode_preview(scratch, &small, &jpeg)) {
        return FAIL_MEMORY(error);
    }
    struct buffer url = {.arena = set->context->arena};
    buffer_puts(&url, "data:image/jpeg;base64,");
    buffer_base64(&url, jpeg);
    item->url = buffer_text(&url);
    item->width = image.width;
    item->height = image.height;
    return !url.failed || FAIL_MEMORY(error);
}

static bool make_for_file(void *data, const struct source_file *file, size_t thread,
                          struct error *error)
{
    (void)thread;
    struct thumbnail_set *set = data;
    size_t unit = image_files_unit(&set->files, file->name);
    struct arena *arena = arena_scratch(set->context->arena);
    struct image image;
    bool ok = arena ? image_file_read(arena, file->stream, &image, error) : FAIL_MEMORY(error);
    bool is_skipped = !ok && image_file_is_bad(error);
    for (size_t i = 0; ok && i < set->count; i++) {
        if (set->items[i].unit == unit) {
            struct arena *scratch = arena_scratch(arena);
            ok = scratch ? make(set, scratch, &image, &set->items[i], error) : FAIL_MEMORY(error);
            arena_destroy(scratch);
        }
    }
    arena_destroy(arena);
    return ok || is_skipped;
}

static bool attach(json_t *sample, const char *key, const struct thumbnail *item)
{
    return !item || (json_object_set_new(sample, key, json_of_text(item->url)) == 0 &&
                     (json_object_get(sample, "size") ||
                      json_object_set_new(sample, "size",
                                          json_pack("[ii]", item->width, item->height)) == 0));
}

static bool attach_all(const struct thumbnail_set *set)
{
    size_t bytes = 0;
    for (size_t i = 0; i < set->request_count; i++) {
        const struct thumbnail_request *request = &set->requests[i];
        const struct thumbnail *clean = find(set, clean_of(request));
        const struct thumbnail *corrupted = find(set, corrupted_of(request));
        if (!clean || !corrupted || clean->url.size == 0) {
            continue;
        }
        corrupted = corrupted == clean ? NULL : corrupted;
        bytes += clean->url.size + (corrupted ? corrupted->url.size : 0);
        if (bytes > THUMBNAIL_BYTE_LIMIT) {
            break;
        }
        if (!attach(request->sample, request->variant ? "clean_thumbnail" : "thumbnail", clean) ||
            !attach(request->sample, "thumbnail", corrupted)) {
            return false;
        }
    }
    return true;
}

static bool request_rank(struct thumbnail_set *set, const struct sample_list *lists, size_t rank)
{
    for (const struct sample_list *list = lists; list; list = list->next) {
        json_t *sample = json_array_get(list->samples, rank);
        if (!sample || list->metric->spec.dataset != MAIN_DATASET) {
            continue;
        }
        if (!ARRAY_RESERVE(set->context->arena, set->requests, set->request_capacity,
                           set->request_count + 1)) {
            return false;
        }
        set->units = list->metric->dataset->base;
        set->requests[set->request_count++] =
            (struct thumbnail_request){sample, list->units[rank], list->variant};
    }
    return true;
}

static bool request_rank_of_checks(struct thumbnail_set *set, const struct run_samples *samples,
                                   bool is_beyond_limit, size_t rank)
{
    for (size_t i = 0; i < samples->evaluation->job->threshold_count; i++) {
        const struct check_samples *check = &samples->checks[i];
        if (check->is_beyond_limit == is_beyond_limit && !request_rank(set, check->lists, rank)) {
            return false;
        }
    }
    return true;
}

/* Every list's worst sample comes before any list's second worst. The samples behind checks that
 * are within their limits get what is left. */
static bool request_all(struct thumbnail_set *set, const struct run_samples *samples)
{
    bool ok = true;
    for (size_t rank = 0; ok && rank < THUMBNAILS_PER_LIST; rank++) {
        ok = request_rank_of_checks(set, samples, true, rank) &&
             request_rank(set, samples->general, rank);
    }
    for (size_t rank = 0; ok && rank < THUMBNAILS_PER_LIST; rank++) {
        ok = request_rank_of_checks(set, samples, false, rank);
    }
    return ok;
}

static bool serve_requests(struct thumbnail_set *set, struct source *images, struct error *error)
{
    if (!image_files_find(set->context, images, set->units, &set->files, error)) {
        return false;
    }
    for (size_t i = 0; i < set->request_count; i++) {
        plan(set, clean_of(&set->requests[i]));
        plan(set, corrupted_of(&set->requests[i]));
    }
    const struct file_reader reader = {is_planned, make_for_file};
    return source_each_file(set->context, images, &reader, set, error) &&
           (attach_all(set) || FAIL_MEMORY(error));
}

bool thumbnails_add(const struct run_samples *samples, struct source *images, struct error *error)
{
    struct context scratch;
    if (!images) {
        return true;
    }
    if (!context_with_scratch(samples->evaluation->context, &scratch, error)) {
        return false;
    }
    scratch.warnings = NULL; /* a picture changes no number, so it must not change a verdict */
    struct thumbnail_set set = {&scratch, .seed = samples->evaluation->job->seed};
    bool ok = (request_all(&set, samples) || FAIL_MEMORY(error)) &&
              (!set.units || serve_requests(&set, images, error));
    arena_destroy(scratch.arena);
    return ok;
}
