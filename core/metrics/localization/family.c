#include "core/metrics/localization/family.h"

/* Clocks jitter, and systems start a few frames apart and keep different keyframes. */
static const double coverage_slack = 0.01;
static const double least_share_of_pairs = 0.9;

static bool pairs_less(struct pose_association own, struct pose_association other)
{
    return own.coverage < other.coverage - coverage_slack ||
           (double)own.count < least_share_of_pairs * (double)other.count;
}

static struct pose_association association_in_protocol(const json_t *protocol)
{
    return (struct pose_association){
        .count = (size_t)json_integer_value(json_object_get(protocol, "paired_poses")),
        .coverage = json_number_value(json_object_get(protocol, "coverage"))};
}

static bool covers_less(const json_t *protocol, const json_t *other)
{
    return pairs_less(association_in_protocol(protocol), association_in_protocol(other));
}

const struct family localization_family = {
    .name = "localization",
    .display_name = "Localization and SLAM",
    .keywords = STRINGS("SLAM", "odometry", "VIO", "APE", "RPE", "trajectory"),
    .data = DATA_POSES,
    .reference = "evo (Grupp), and the KITTI odometry evaluation for drift",
    .schema = "trajectory_v1",
    .task_type = "localization",
    .required_columns = STRINGS("timestamp", "position", "orientation"),
    .no_sample = "a trajectory is scored whole",
    .no_interval = "the poses of a trajectory are not independent, so no interval would be honest",
    .covers_less = covers_less};

#define ALIGNMENT_OPTION(name_of_default)                                                          \
    {                                                                                              \
        .name = "alignment", .type = OPTION_CHOICE, .fallback = "\"" name_of_default "\"",         \
        .choices = STRINGS("se3", "sim3", "none"),                                                 \
        .help = "How the estimate is moved onto the truth first: rigidly (se3), with a scale as "  \
                "well (sim3, for monocular systems), or not at all."                               \
    }

const struct option localization_se3_by_default = ALIGNMENT_OPTION("se3");
const struct option localization_unaligned_by_default = ALIGNMENT_OPTION("none");

const struct option localization_max_time_difference = {
    .name = "max_time_difference",
    .type = OPTION_NUMBER,
    .help = "The most seconds by which the timestamps of paired poses may differ.",
    .fallback = "0.01",
    .max = INFINITY};

const struct option localization_time_offset = {.name = "time_offset",
                                                .type = OPTION_NUMBER,
                                                .help =
                                                    "Seconds added to the predictions' timestamps.",
                                                .fallback = "0"};

const struct option localization_quaternion_order = {
    .name = "quaternion_order",
    .type = OPTION_CHOICE,
    .help = "The order of the quaternions in the predictions, if it is not their format's own.",
    .choices = STRINGS("xyzw", "wxyz")};

const struct option localization_min_coverage = {
    .name = "min_coverage",
    .type = OPTION_NUMBER,
    .help = "The share of the truth's span that paired poses must cover. Below it the value is "
            "still given, and checks on it are na.",
    .fallback = "0.8",
    .max = 1};

/* Limits are inclusive, and a share such as 8 of 10 is rounded. */
static const double coverage_rounding = 1e-9;

bool localization_align(const struct scope *scope, const struct config *config,
                        const struct aligned_poses **poses, struct error *error)
{
    const struct poses *content = scope->dataset->content;
    int alignment = config_choice(config, &localization_se3_by_default);
    int order = config_choice(config, &localization_quaternion_order);
    struct alignment_rules rules = {
        .association = {config_number(config, &localization_max_time_difference),
                        config_number(config, &localization_time_offset)},
        .alignment =
            alignment >= 0 ? alignment : config_choice(config, &localization_unaligned_by_default),
        .estimate_rotations = order >= 0 ? order : (int32_t)content->estimate->rotations};
    return alignment_cached(scope, rules, poses, error);
}

struct pose_scoring {
    poses_scorer scorer;
    int which;
    const struct config *config;
};

static bool align_and_score(const struct pose_scoring *scoring, const struct scope *scope,
                            const struct aligned_poses **poses, struct score *score,
                            struct error *error)
{
    if (!localization_align(scope, scoring->config, poses, error)) {
        return false;
    }
    if ((*poses)->undefined) {
        *score = score_undefined((*poses)->undefined, (double)(*poses)->association->count);
        return true;
    }
    return scoring->scorer(scope, *poses, scoring->which, scoring->config, score, error);
}

struct clean_scope {
    struct context context;
    struct scope scope;
};

static bool build_clean_scope(const struct scope *scope, const void *key, const void **cached,
                              struct error *error)
{
    const struct dataset *const *dataset = key;
    struct clean_scope *clean = ARENA_NEW(scope->context->arena, struct clean_scope, 1);
    if (!clean) {
        return FAIL_MEMORY(error);
    }
    clean->context = *scope->context;
    clean->context.warnings = NULL;
    *cached = &clean->scope;
    return scope_of_dataset(&clean->context, *dataset, &clean->scope, error);
}

/* A system that gives up where the going is hard scores better on what is left. */
static bool check_improvement(const struct pose_scoring *scoring, const struct scope *scope,
                              const struct aligned_poses *poses, double value, struct error *error)
{
    const struct poses *content = scope->dataset->content;
    const void *clean_scope;
    const struct pose_association *clean;
    if (!scope_cached(scope, CACHE_DATASET, build_clean_scope, &content->clean,
                      sizeof content->clean, &clean_scope, error) ||
        !association_cached(clean_scope, poses->rules.association, &clean, error)) {
        return false;
    }
    const struct pose_association *variant = poses->association;
    if (!pairs_less(*variant, *clean)) {
        return true;
    }
    const struct aligned_poses *clean_poses;
    struct score clean_score;
    if (!align_and_score(scoring, clean_scope, &clean_poses, &clean_score, error)) {
        return false;
    }
    if (!(value < clean_score.value)) {
        return true;
    }
    context_warn(scope->context, WARNING_LOW_COVERAGE,
                 "the variant scores better on less of the trajectory: %zu poses over %.1f%% of "
                 "the truth, against %zu over %.1f%%",
                 variant->count, 100 * variant->coverage, clean->count, 100 * clean->coverage);
    return true;
}

static bool check_coverage(const struct pose_scoring *scoring, const struct scope *scope,
                           const struct aligned_poses *poses, double value, struct error *error)
{
    const struct poses *content = scope->dataset->content;
    double least = config_number(scoring->config, &localization_min_coverage);
    if (poses->association->coverage >= least - coverage_rounding) {
        return !content->clean || check_improvement(scoring, scope, poses, value, error);
    }
    context_warn(scope->context, WARNING_LOW_COVERAGE,
                 "the paired poses cover %.1f%% of the truth, and min_coverage asks for %g%%; "
                 "long gaps between poses do not count as covered",
                 100 * poses->association->coverage, 100 * least);
    return true;
}

/* A setting that these files have no use for shows that the job was meant for others. */
static bool check_settings(const struct poses *content, const struct config *config,
                           struct error *error)
{
    if (content->truth->stamps == STAMP_SECONDS) {
        return true;
    }
    if (config_number(config, &localization_time_offset) != 0) {
        return FAIL(error, "time_offset is set, but KITTI poses have frames and no timestamps");
    }
    return config_choice(config, &localization_quaternion_order) < 0 ||
           FAIL(error, "quaternion_order is set, but KITTI poses have matrices and no quaternions");
}

static bool state_protocol(const struct aligned_poses *poses, json_t *protocol, struct error *error)
{
    json_t *found = json_pack("{sI so}", "paired_poses", (json_int_t)poses->association->count,
                              "coverage", json_of_number(poses->association->coverage));
    bool has_scale = poses->rules.alignment == ALIGNMENT_SIM3 && !poses->undefined;
    return (json_object_update_new(protocol, found) == 0 &&
            (!has_scale ||
             json_object_set_new(protocol, "scale", json_of_number(poses->scale)) == 0)) ||
           FAIL_MEMORY(error);
}

bool localization_compute(poses_scorer scorer, int which, const struct scope *scope,
                          const struct config *config, struct metric_output *output,
                          struct error *error)
{
    struct pose_scoring scoring = {scorer, which, config};
    const struct aligned_poses *poses;
    return check_settings(scope->dataset->content, config, error) &&
           align_and_score(&scoring, scope, &poses, &output->score, error) &&
           (output->score.reason ||
            check_coverage(&scoring, scope, poses, output->score.value, error)) &&
           (!output->protocol || state_protocol(poses, output->protocol, error));
}
