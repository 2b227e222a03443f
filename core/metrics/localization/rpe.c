/* Relative pose error (Sturm and others, 2012), as evo_rpe gives it. */
#include "core/metrics/localization/intervals.h"
#include "core/metrics/localization/plots.h"
#include "core/metrics/localization/statistic.h"

enum {
    INTERVALS_PER_TASK = 8192
};

enum rpe_part {
    TRANSLATION,
    ROTATION,
    PARTS
};

static const struct option delta = {.name = "delta",
                                    .type = OPTION_NUMBER,
                                    .help = "The length of each stretch, in delta_unit.",
                                    .fallback = "1",
                                    .max = INFINITY,
                                    .above_min = true};

static const struct option delta_unit = {
    .name = "delta_unit",
    .type = OPTION_CHOICE,
    .help = "What delta counts: paired poses, time, or distance along the path.",
    .fallback = "\"frames\"",
    .choices = STRINGS("frames", "seconds", "meters")};

static const struct option all_pairs = {
    .name = "all_pairs",
    .type = OPTION_BOOLEAN,
    .help = "Start a stretch at every pose, rather than where the last one ended. Stretches in "
            "seconds always do.",
    .fallback = "false"};

static const struct option pairs_from_truth = {
    .name = "pairs_from_truth",
    .type = OPTION_BOOLEAN,
    .help = "Measure distance and time on the truth, rather than on the aligned estimate.",
    .fallback = "false"};

static const char *check_config(const struct config *config)
{
    double length = config_number(config, &delta);
    return config_choice(config, &delta_unit) == DELTA_FRAMES && length != floor(length)
               ? "delta must be a whole number when delta_unit is \"frames\""
               : NULL;
}

struct error_key {
    const struct aligned_poses *poses;
    struct interval_rules rules;
};

struct relative_errors {
    const struct aligned_poses *poses;
    struct pose_intervals intervals;
    double *parts[PARTS];
};

/* The arc cosine of the trace alone would lose half the digits of a small angle. */
static double degrees_of(struct matrix rotation)
{
    struct vector axis = {rotation.z.y - rotation.y.z, rotation.x.z - rotation.z.x,
                          rotation.y.x - rotation.x.y};
    return atan2(vector_length(axis) / 2, (matrix_trace(rotation) - 1) / 2) * DEGREES_PER_RADIAN;
}

static bool measure_intervals(void *data, struct index_range range, size_t thread,
                              struct error *error)
{
    (void)thread;
    (void)error;
    const struct relative_errors *errors = data;
    const struct aligned_poses *poses = errors->poses;
    for (size_t i = range.first; i < range.end; i++) {
        size_t start = errors->intervals.starts[i];
        size_t end = errors->intervals.ends[i];
        struct motion truth = motion_between(aligned_true_pose(poses, start),
                                             aligned_true_pose(poses, end), matrix_transpose);
        struct motion estimate =
            motion_between(aligned_estimated_pose(poses, start), aligned_estimated_pose(poses, end),
                           matrix_transpose);
        struct motion difference = motion_between(truth, estimate, matrix_transpose);
        errors->parts[TRANSLATION][i] = vector_length(difference.translation);
        errors->parts[ROTATION][i] = degrees_of(difference.rotation);
    }
    return true;
}

static bool build_errors(const struct scope *scope, const void *key, const void **cached,
                         struct error *error)
{
    const struct error_key *wanted = key;
    struct relative_errors *errors = ARENA_NEW(scope->context->arena, struct relative_errors, 1);
    if (!errors) {
        return FAIL_MEMORY(error);
    }
    errors->poses = wanted->poses;
    if (!intervals_find(scope->context, wanted->poses, wanted->rules, &errors->intervals, error)) {
        return false;
    }
    size_t count = errors->intervals.count;
    errors->parts[TRANSLATION] = ARENA_NEW(scope->context->arena, double, count);
    errors->parts[ROTATION] = ARENA_NEW(scope->context->arena, double, count);
    if (!errors->parts[TRANSLATION] || !errors->parts[ROTATION]) {
        return FAIL_MEMORY(error);
    }
    *cached = errors;
    return parallel_for_ranges(scope->context, count, INTERVALS_PER_TASK, measure_intervals, errors,
                               error);
}

static bool cached_errors(const struct scope *scope, const struct aligned_poses *poses,
                          const struct config *config, const struct relative_errors **errors,
                          struct error *error)
{
    struct error_key key = {poses,
                            {.delta = config_number(config, &delta),
                             .unit = config_choice(config, &delta_unit),
                             .all_pairs = config_flag(config, &all_pairs),
                             .from_truth = config_flag(config, &pairs_from_truth)}};
    const void *cached = NULL;
    bool built = scope_cached(scope, CACHE_DATASET, build_errors, &key, sizeof key, &cached, error);
    *errors = cached;
    return built;
}

static bool lacks_timestamps(const struct aligned_poses *poses, const struct config *config)
{
    return config_choice(config, &delta_unit) == DELTA_SECONDS &&
           poses->truth->stamps != STAMP_SECONDS;
}

static bool score_poses(const struct scope *scope, const struct aligned_poses *poses, int which,
                        const struct config *config, struct score *score, struct error *error)
{
    if (lacks_timestamps(poses, config)) {
        *score = score_undefined("KITTI poses have no timestamps to measure seconds by", 0);
        return true;
    }
    const struct relative_errors *errors;
    if (!cached_errors(scope, poses, config, &errors, error)) {
        return false;
    }
    if (errors->intervals.count == 0) {
        *score = score_undefined("no two paired poses are delta apart", 0);
        return true;
    }
    return statistic_score(scope->context, config, errors->parts[which], errors->intervals.count,
                           score, error);
}

static bool compute(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error)
{
    return localization_compute(score_poses, metric->which, scope, config, output, error);
}

static bool chart_part(enum rpe_part part, const struct scope *scope, const struct config *config,
                       json_t **chart, struct error *error)
{
    const struct aligned_poses *poses;
    if (!localization_align(scope, config, &poses, error)) {
        return false;
    }
    if (poses->undefined || lacks_timestamps(poses, config)) {
        return true;
    }
    const struct relative_errors *errors;
    if (!cached_errors(scope, poses, config, &errors, error)) {
        return false;
    }
    struct error_series series = {.title = part == TRANSLATION
                                               ? "Relative translation error over time"
                                               : "Relative rotation error over time",
                                  .y_label = part == TRANSLATION ? "error (m)" : "error (degrees)",
                                  .errors = errors->parts[part],
                                  .pairs = errors->intervals.starts,
                                  .count = errors->intervals.count};
    return series.count == 0 || plot_errors(poses, &series, chart, error);
}

static bool chart_translation(const struct scope *scope, const struct config *config,
                              json_t **chart, struct error *error)
{
    return chart_part(TRANSLATION, scope, config, chart, error);
}

static bool chart_rotation(const struct scope *scope, const struct config *config, json_t **chart,
                           struct error *error)
{
    return chart_part(ROTATION, scope, config, chart, error);
}

static const struct detail translation_over_time = {.name = "relative_translation_error",
                                                    .build = chart_translation};
static const struct detail rotation_over_time = {.name = "relative_rotation_error",
                                                 .build = chart_rotation};

#define RPE_METRIC(part)                                                                           \
    .which = (part), .compute = compute, .check = check_config, .direction = LOWER_IS_BETTER,      \
    .protocol = "{\"convention\": \"evo_rpe\"}",                                                   \
    .options = OPTIONS(&delta, &delta_unit, &all_pairs, &pairs_from_truth, &statistic_option,      \
                       &localization_unaligned_by_default, LOCALIZATION_OPTIONS)

#define METHOD                                                                                     \
    "Poses are paired by time and cut into stretches of length delta. Over a stretch from i to "   \
    "j, the true motion is undone from the estimated one: E = (Qi^-1 Qj)^-1 (Pi^-1 Pj). The "      \
    "value, which is not divided by delta, is the chosen `statistic` of "

#define EXAMPLE_DATASET                                                                            \
    "{\"truth\": {\"text\": \"0 0 0 0 0 0 0 1\\n1 1 0 0 0 0 0 1\\n2 2 0 0 0 0 0 1\\n\"}, "         \
    "\"predictions\": {\"text\": \"0 0 0 0 0 0 0 1\\n1 1.5 0 0 0 0 0 1\\n2 3 0 0 0 0 1 1\\n\"}}"

static const struct metric metrics[] = {
    {RPE_METRIC(TRANSLATION), .name = "rpe_translation",
     .display_name = "Relative translation error",
     .description = "How far the estimate drifts over each short stretch.",
     .methodology = METHOD "the length of E's translation.", .max = INFINITY, .unit = "m",
     .details = DETAILS(&plot_trajectories, &translation_over_time),
     .example = {.dataset = EXAMPLE_DATASET,
                 .value = 0.5,
                 .explanation = "The truth takes two steps of 1 m and the estimate two of 1.5 m."}},
    {RPE_METRIC(ROTATION), .name = "rpe_rotation", .display_name = "Relative rotation error",
     .description = "How far the estimate's orientation drifts over each short stretch.",
     .methodology = METHOD "the angle of E's rotation.", .max = 180, .unit = "deg",
     .details = DETAILS(&plot_trajectories, &rotation_over_time),
     .example = {.dataset = EXAMPLE_DATASET,
                 .config = "{\"statistic\": \"mean\"}",
                 .value = 45,
                 .explanation = "The truth never turns. The estimate turns by 90 degrees in the "
                                "second of two steps, so the mean error is 45."}}};

const struct metric_set localization_rpe_metrics = {&localization_family, "relative_pose_error",
                                                    metrics, COUNT_OF(metrics), METRIC_TRAJECTORY};
