/* The corruptions of ImageNet-C (Hendrycks and Dietterich, arXiv:1903.12261), as the
 * imagecorruptions package applies them at any image size (Michaelis et al., arXiv:1907.07484).
 *
 * A result depends on the pixels, the severity and the seed alone. Pixel arithmetic is integer or
 * single precision in a fixed order, whatever the vector width. libm only makes weights and tables,
 * which are rounded far above its last bit. */
#pragma once

#include "core/base/validation.h"
#include "core/images/image.h"

enum {
    SEVERITY_COUNT = 5,
    TRANSFORM_PARAMETER_LIMIT = 6
};

/* One application of a transform. */
struct transform_call {
    struct arena *scratch;
    const struct image *in;
    const struct image *out; /* of the same size */
    const double *parameters;
    uint64_t seed;
};

struct transform {
    const char *name;
    const char *group; /* noise, blur, weather or digital */
    const char *description;
    bool is_random;
    const char *parameter_names[TRANSFORM_PARAMETER_LIMIT];
    double parameters[SEVERITY_COUNT][TRANSFORM_PARAMETER_LIMIT];
    /* False when memory is short. */
    bool (*apply)(const struct transform_call *call);
};

/* Ends with NULL. */
extern const struct transform *const transforms[];

/* NULL if there is none of that name. */
const struct transform *transform_find(const char *name);

/* The same, and adds a validation error if there is none. */
const struct transform *transform_require(const char *name, const struct place *place,
                                          struct validation *validation);

/* The seed of one image in one job. `id` is the stem of the image's file name. */
uint64_t transform_seed(int64_t job_seed, struct text id);

/* Makes `out` in `arena`. `severity` is 1 to SEVERITY_COUNT. */
bool transform_apply(struct arena *arena, const struct transform *transform, int severity,
                     uint64_t seed, const struct image *in, struct image *out, struct error *error);

/* For GET /v1/transforms, a new array (NULL when memory is short) of {"name", "group",
 * "description", "random", "severities": [{"severity", "parameters": {NAME: number}}]}. */
json_t *transforms_to_json(void);
