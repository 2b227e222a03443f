#include "core/metrics/object_detection/sigmas.h"

#include "core/metrics/object_detection/family.h"

enum {
    COCO_POINTS = 17
};

/* In tenths, from the nose and eyes to the ankles (cocodataset.org/#keypoints-eval). */
static const double coco_tenths[COCO_POINTS] = {.26, .25, .25,  .35,  .35, .79, .79, .72, .72,
                                                .62, .62, 1.07, 1.07, .87, .87, .89, .89};

static const char *check_sigmas(const json_t *sigmas)
{
    bool valid = json_array_size(sigmas) > 0;
    for (size_t i = 0; i < json_array_size(sigmas); i++) {
        double sigma = json_number_value(json_array_get(sigmas, i));
        valid &= sigma > 0 && sigma <= 1;
    }
    return valid
               ? NULL
               : "a list with a number above 0 and up to 1 for each keypoint, such as [0.05, 0.1]";
}

const struct option sigmas_option = {
    .name = "sigmas",
    .type = OPTION_JSON,
    .help =
        "How far each keypoint may stray, relative to the object's size. The default is COCO's "
        "17, from 0.025 for an eye to 0.107 for a hip; any other number of points needs its own.",
    .schema = "{\"type\": \"array\", \"minItems\": 1, \"items\": {\"type\": \"number\", "
              "\"exclusiveMinimum\": 0, \"maximum\": 1}}",
    .check = check_sigmas,
};

/* The key is the list itself. */
static bool build_from_values(const struct scope *scope, const void *key, const void **shared,
                              struct error *error)
{
    size_t count = boxes_of(scope)->point_count;
    double *sigmas = ARENA_NEW(scope->context->arena, double, count + 1);
    *shared = sigmas ? memcpy(sigmas, key, count * sizeof *sigmas) : NULL;
    return sigmas || FAIL_MEMORY(error);
}

static bool build_from_address(const struct scope *scope, const void *key, const void **shared,
                               struct error *error)
{
    const json_t *stated = *(const json_t *const *)key;
    size_t count = boxes_of(scope)->point_count;
    if (count > 0 && stated && json_array_size(stated) != count) {
        return FAIL(error, "the objects have %zu keypoints, but there are %zu sigmas", count,
                    json_array_size(stated));
    }
    if (count > 0 && !stated && count != COCO_POINTS) {
        return FAIL(error,
                    "the objects have %zu keypoints, and COCO's sigmas are for %d; state "
                    "\"sigmas\" in the metric's config, one for each point",
                    count, COCO_POINTS);
    }
    double *sigmas = ARENA_NEW(scope->context->arena, double, count);
    if (!sigmas) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        sigmas[i] = stated ? json_number_value(json_array_get(stated, i)) : coco_tenths[i] / 10;
    }
    return scope_cached(scope, CACHE_DATASET, build_from_values, sigmas, count * sizeof *sigmas,
                        shared, error);
}

bool sigmas_of(const struct scope *scope, const struct config *config, const double **sigmas,
               struct error *error)
{
    const json_t *stated = config_get(config, &sigmas_option)->json;
    return scope_cached(scope, CACHE_DATASET, build_from_address, &stated, sizeof stated,
                        (const void **)sigmas, error);
}
