#include "core/base/sum.h"
#include "core/job/run/result.h"

/* A variant with no transform stands for itself. */
static const char *transform_of(const struct job_variant *variant)
{
    return variant->transform ? variant->transform : variant->name;
}

static double value_of(const struct result *result, size_t variant)
{
    return result->branches[variant + 1].whole.score.value;
}

static json_t *transform_to_json(const struct job *job, const struct result *result,
                                 const char *transform)
{
    size_t members[JOB_VARIANT_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < job->variant_count; i++) {
        if (strcmp(transform_of(&job->variants[i]), transform) != 0) {
            continue;
        }
        double severity = json_number_value(job->variants[i].severity);
        size_t at = count++;
        for (; at > 0 && json_number_value(job->variants[members[at - 1]].severity) > severity;
             at--) {
            members[at] = members[at - 1];
        }
        members[at] = i;
    }
    json_t *points = json_array();
    struct sum total = {0};
    for (size_t i = 0; i < count; i++) {
        const struct job_variant *variant = &job->variants[members[i]];
        sum_add(&total, value_of(result, members[i]));
        json_push(&points,
                  json_pack("{so? ss so}", "severity", json_deep_copy(variant->severity), "variant",
                            variant->name, "value", json_of_number(value_of(result, members[i]))));
    }
    return json_pack("{so so}", "mean", json_of_number(sum_value(total) / (double)count), "points",
                     points);
}

json_t *robustness_to_json(const struct job *job, const struct result *result)
{
    double clean = result->branches[CLEAN_BRANCH].whole.score.value;
    const char *incomparable = NULL;
    json_t *transforms = json_object();
    struct sum total = {0};
    for (size_t i = 0; i < job->variant_count; i++) {
        const char *transform = transform_of(&job->variants[i]);
        if (!json_object_get(transforms, transform)) {
            json_put(&transforms, transform, transform_to_json(job, result, transform));
        }
        sum_add(&total, value_of(result, i));
        incomparable = incomparable ? incomparable : result->branches[i + 1].incomparable;
    }
    double mean = sum_value(total) / (double)job->variant_count;
    const char *reason = isnan(mean)    ? "a variant's value is undefined"
                         : !(clean > 0) ? "a ratio needs a clean value above 0"
                                        : incomparable;
    return json_pack("{so so so so}", "mean_corrupted", json_of_number(mean), "ratio_to_clean",
                     json_of_number(reason ? NAN : mean / clean), "reason", json_of_string(reason),
                     "transforms", transforms);
}
