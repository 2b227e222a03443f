#include "core/job/run/robustness.h"

#include "core/base/sum.h"
#include "core/job/job.h"

/* A variant with no transform stands for itself. */
static const char *transform_of(const struct result *result, size_t variant)
{
    const char *transform = result->variants[variant].transform;
    return transform ? transform : result->variant_names->texts[variant].data;
}

static double severity_of(const struct result *result, size_t variant)
{
    return json_number_value(result->variants[variant].severity);
}

static json_t *transform_to_json(const struct result *result, const char *transform)
{
    size_t members[JOB_VARIANT_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < result->variant_names->count; i++) {
        if (strcmp(transform_of(result, i), transform) != 0) {
            continue;
        }
        size_t at = count++;
        for (; at > 0 && severity_of(result, members[at - 1]) > severity_of(result, i); at--) {
            members[at] = members[at - 1];
        }
        members[at] = i;
    }
    json_t *points = json_array();
    struct sum total = {0};
    for (size_t i = 0; i < count; i++) {
        const struct set_values *variant = &result->variants[members[i]];
        sum_add(&total, variant->overall.score.value);
        json_push(&points, json_pack("{so? ss so}", "severity", json_deep_copy(variant->severity),
                                     "variant", result->variant_names->texts[members[i]].data,
                                     "value", json_of_number(variant->overall.score.value)));
    }
    return json_pack("{so so}", "mean", json_of_number(sum_value(total) / (double)count), "points",
                     points);
}

json_t *robustness_to_json(const struct result *result)
{
    size_t count = result->variant_names->count;
    double clean = result->clean.overall.score.value;
    const char *incomparable = NULL;
    json_t *transforms = json_object();
    struct sum total = {0};
    for (size_t i = 0; i < count; i++) {
        const char *transform = transform_of(result, i);
        if (!json_object_get(transforms, transform)) {
            json_put(&transforms, transform, transform_to_json(result, transform));
        }
        sum_add(&total, result->variants[i].overall.score.value);
        incomparable = incomparable ? incomparable : result->variants[i].incomparable;
    }
    double mean = sum_value(total) / (double)count;
    const char *reason = isnan(mean)    ? "a variant's value is undefined"
                         : !(clean > 0) ? "a ratio needs a clean value above 0"
                                        : incomparable;
    return json_pack("{so so so so}", "mean_corrupted", json_of_number(mean), "ratio_to_clean",
                     json_of_number(reason ? NAN : mean / clean), "reason", json_of_string(reason),
                     "transforms", transforms);
}
