/* Absolute trajectory error (Sturm and others, 2012), as evo_ape gives it for translations. */
#include "core/metrics/localization/plots.h"
#include "core/metrics/localization/statistic.h"

static bool build_distances(const struct scope *scope, const void *key, const void **cached,
                            struct error *error)
{
    const struct aligned_poses *poses = *(const struct aligned_poses *const *)key;
    double *distances = ARENA_NEW(scope->context->arena, double, poses->association->count);
    if (!distances) {
        return FAIL_MEMORY(error);
    }
    for (size_t pair = 0; pair < poses->association->count; pair++) {
        struct vector true_offset =
            vector_subtract(aligned_true_position(poses, pair), poses->truth_centre);
        distances[pair] =
            vector_length(vector_subtract(aligned_estimated_offset(poses, pair), true_offset));
    }
    *cached = distances;
    return true;
}

static bool cached_distances(const struct scope *scope, const struct aligned_poses *poses,
                             const void **distances, struct error *error)
{
    return scope_cached(scope, CACHE_DATASET, build_distances, &poses, sizeof poses, distances,
                        error);
}

static bool score_poses(const struct scope *scope, const struct aligned_poses *poses, int which,
                        const struct config *config, struct score *score, struct error *error)
{
    (void)which;
    const void *distances;
    return cached_distances(scope, poses, &distances, error) &&
           statistic_score(scope->context, config, distances, poses->association->count, score,
                           error);
}

static bool compute(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error)
{
    return localization_compute(score_poses, metric->which, scope, config, output, error);
}

static bool chart_distances(const struct scope *scope, const struct config *config, json_t **chart,
                            struct error *error)
{
    const struct aligned_poses *poses;
    if (!localization_align(scope, config, &poses, error)) {
        return false;
    }
    if (poses->undefined) {
        return true;
    }
    const void *distances;
    if (!cached_distances(scope, poses, &distances, error)) {
        return false;
    }
    struct error_series series = {.title = "Position error over time",
                                  .y_label = "error (m)",
                                  .errors = distances,
                                  .count = poses->association->count};
    return plot_errors(poses, &series, chart, error);
}

static const struct detail over_time = {.name = "position_error", .build = chart_distances};

static const struct metric metrics[] = {
    {.name = "ate",
     .display_name = "Absolute trajectory error",
     .description = "How far the estimated positions are from the true ones, after alignment.",
     .methodology = "Each pose of the shorter trajectory is paired with the nearest in time of the "
                    "other. The estimate is moved onto the truth by least squares on the paired "
                    "positions (Umeyama's method, never a reflection), and the value is the "
                    "chosen `statistic` of the distances that remain.",
     .direction = LOWER_IS_BETTER,
     .max = INFINITY,
     .unit = "m",
     .options = OPTIONS(&localization_se3_by_default, &statistic_option, LOCALIZATION_OPTIONS),
     .protocol = "{\"convention\": \"evo_ape, translation part\"}",
     .example = {.dataset =
                     "{\"truth\": {\"text\": \"0 3 0 0 0 0 0 1\\n1 0 3 0 0 0 0 1\\n"
                     "2 -3 0 0 0 0 0 1\\n3 0 -3 0 0 0 0 1\\n\"}, \"predictions\": {\"text\": "
                     "\"0 14 0 0 0 0 0 1\\n1 10 4 0 0 0 0 1\\n2 6 0 0 0 0 0 1\\n"
                     "3 10 -4 0 0 0 0 1\\n\"}}",
                 .value = 1,
                 .explanation =
                     "The truth visits four points 3 m from the origin, and the estimate "
                     "four points 4 m from (10, 0, 0). Alignment removes the shift but "
                     "not the scale, so each is 1 m off."},
     .compute = compute,
     .details = DETAILS(&plot_trajectories, &over_time)}};

const struct metric_set localization_ate_metrics = {&localization_family, "absolute_pose_error",
                                                    metrics, COUNT_OF(metrics), METRIC_TRAJECTORY};
