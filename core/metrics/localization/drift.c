/* Drift over segments of 100 to 800 m (Geiger, Lenz and Urtasun, 2012), as the KITTI odometry
 * benchmark measures it. */
#include "core/metrics/chart.h"
#include "core/metrics/localization/plots.h"

enum {
    LENGTHS = 8,
    METRES_PER_LENGTH = 100,
    FRAMES_BETWEEN_STARTS = 10
};

enum drift_part {
    TRANSLATION,
    ROTATION,
    PARTS
};

/* A point on the true path. */
struct waypoint {
    double distance; /* from the start, along the path */
    uint32_t pair;
    bool is_paired;
    bool starts_segments;
};

struct segment_sums {
    double count;
    double errors[PARTS]; /* per metre */
};

struct drift {
    const struct aligned_poses *poses;
    struct waypoint *path;
    size_t waypoint_count;
    struct segment_sums by_length[LENGTHS];
};

static double metres_of(size_t length)
{
    return METRES_PER_LENGTH * (double)(length + 1);
}

/* With frame numbers, the path runs through every true pose. With timestamps, it runs through the
 * paired ones only. */
static void build_path(struct drift *drift, bool is_timed)
{
    const struct aligned_poses *poses = drift->poses;
    struct vector before = {0};
    for (size_t i = 0; i < drift->waypoint_count; i++) {
        size_t pose = is_timed ? poses->association->pairs[i].truth : i;
        struct vector position = trajectory_position(poses->truth, pose);
        uint64_t frame = is_timed ? i : (uint64_t)trajectory_stamp(poses->truth, pose);
        drift->path[i].starts_segments = frame % FRAMES_BETWEEN_STARTS == 0;
        drift->path[i].distance =
            i > 0 ? drift->path[i - 1].distance + vector_length(vector_subtract(position, before))
                  : 0;
        before = position;
    }
    for (uint32_t pair = 0; pair < poses->association->count; pair++) {
        struct waypoint *point =
            &drift->path[is_timed ? pair : poses->association->pairs[pair].truth];
        point->pair = pair;
        point->is_paired = true;
    }
}

/* Published figures depend on true inverses and on the arc cosine, since the files' rotations are
 * not exactly orthonormal. */
static void add_segment(const struct aligned_poses *poses, size_t start, size_t end, double metres,
                        struct segment_sums *sums)
{
    struct motion truth = motion_between(aligned_true_pose(poses, start),
                                         aligned_true_pose(poses, end), matrix_inverse);
    struct motion estimate = motion_between(aligned_estimated_pose(poses, start),
                                            aligned_estimated_pose(poses, end), matrix_inverse);
    struct motion difference = motion_between(estimate, truth, matrix_inverse);
    double cosine = fmax(-1, fmin(1, (matrix_trace(difference.rotation) - 1) / 2));
    sums->count++;
    sums->errors[TRANSLATION] += vector_length(difference.translation) / metres;
    sums->errors[ROTATION] += acos(cosine) * DEGREES_PER_RADIAN / metres;
}

static bool measure_length(void *data, size_t length, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    struct drift *drift = data;
    double metres = metres_of(length);
    struct segment_sums sums = {0};
    const struct waypoint *limit = drift->path + drift->waypoint_count;
    const struct waypoint *end = drift->path;
    for (const struct waypoint *start = drift->path; start < limit; start++) {
        if (!start->starts_segments || !start->is_paired) {
            continue;
        }
        while (end < limit && end->distance <= start->distance + metres) {
            end++;
        }
        if (end < limit && end->is_paired) {
            add_segment(drift->poses, start->pair, end->pair, metres, &sums);
        }
    }
    drift->by_length[length] = sums;
    return true;
}

static bool build_drift(const struct scope *scope, const void *key, const void **cached,
                        struct error *error)
{
    const struct aligned_poses *poses = *(const struct aligned_poses *const *)key;
    bool is_timed = poses->truth->stamps == STAMP_SECONDS;
    size_t count = is_timed ? poses->association->count : poses->truth->count;
    struct drift *drift = ARENA_NEW(scope->context->arena, struct drift, 1);
    struct waypoint *path = ARENA_NEW(scope->context->arena, struct waypoint, count);
    if (!drift || !path) {
        return FAIL_MEMORY(error);
    }
    *drift = (struct drift){.poses = poses, .path = path, .waypoint_count = count};
    build_path(drift, is_timed);
    *cached = drift->by_length;
    return parallel_for(scope->context, LENGTHS, measure_length, drift, error);
}

static bool cached_sums(const struct scope *scope, const struct aligned_poses *poses,
                        const struct segment_sums **by_length, struct error *error)
{
    const void *cached = NULL;
    bool built =
        scope_cached(scope, CACHE_DATASET, build_drift, &poses, sizeof poses, &cached, error);
    *by_length = cached;
    return built;
}

static bool score_poses(const struct scope *scope, const struct aligned_poses *poses, int which,
                        const struct config *config, struct score *score, struct error *error)
{
    (void)config;
    const struct segment_sums *by_length;
    if (!cached_sums(scope, poses, &by_length, error)) {
        return false;
    }
    double total = 0;
    double segments = 0;
    for (size_t length = 0; length < LENGTHS; length++) {
        total += by_length[length].errors[which];
        segments += by_length[length].count;
    }
    *score = score_ratio(total, segments,
                         "the path has no segment of over 100 m with an estimate at both ends");
    return true;
}

static bool compute(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error)
{
    return localization_compute(score_poses, metric->which, scope, config, output, error);
}

static bool add_length(json_t **chart, size_t length, struct segment_sums sums)
{
    static const char *const columns[] = {"length", "translation (fraction)", "rotation (deg/m)",
                                          "segments", NULL};
    if (!*chart) {
        *chart = chart_table("Drift by segment length", columns, false);
    }
    char name[16];
    snprintf(name, sizeof name, "%.0f m", metres_of(length));
    double numbers[] = {sums.errors[TRANSLATION] / sums.count, sums.errors[ROTATION] / sums.count,
                        sums.count};
    return chart_add_row(*chart, text_of(name), numbers, COUNT_OF(numbers));
}

static bool chart_lengths(const struct scope *scope, const struct config *config, json_t **chart,
                          struct error *error)
{
    const struct aligned_poses *poses;
    if (!localization_align(scope, config, &poses, error)) {
        return false;
    }
    if (poses->undefined) {
        return true;
    }
    const struct segment_sums *by_length;
    if (!cached_sums(scope, poses, &by_length, error)) {
        return false;
    }
    for (size_t length = 0; length < LENGTHS; length++) {
        if (by_length[length].count > 0 && !add_length(chart, length, by_length[length])) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

static const struct detail by_segment_length = {.name = "drift_by_length", .build = chart_lengths};

#define DRIFT_METRIC(part)                                                                         \
    .which = (part), .compute = compute, .direction = LOWER_IS_BETTER, .max = INFINITY,            \
    .options = OPTIONS(&localization_unaligned_by_default, LOCALIZATION_OPTIONS),                  \
    .details = DETAILS(&plot_trajectories, &by_segment_length),                                    \
    .protocol = "{\"convention\": \"KITTI odometry\", \"segment_meters\": \"100:100:800\", "       \
                "\"frames_between_starts\": 10}"

#define METHOD                                                                                     \
    "From every tenth frame, segments run to the first frame that is more than 100, 200 ... 800 "  \
    "m further along the true path. Over each, the estimated motion is undone from the true one. " \
    "The value is the mean over all segments of "

#define EXAMPLE_DATASET                                                                            \
    "{\"truth\": {\"text\": \"1 0 0 0 0 1 0 0 0 0 1 0\\n1 0 0 0 0 1 0 0 0 0 1 101\\n\"}, "         \
    "\"predictions\": {\"text\": \"1 0 0 0 0 1 0 0 0 0 1 0\\n0 -1 0 0 1 0 0 0 0 0 1 103\\n\"}}"

static const struct metric metrics[] = {
    {DRIFT_METRIC(TRANSLATION), .name = "kitti_translation_error",
     .display_name = "KITTI translation drift",
     .description = "Position drift as a fraction of the distance travelled: 0.007 is 0.7%.",
     .methodology = METHOD "the remaining translation divided by the segment's nominal length.",
     /* The leaderboard is in percent, so a larger limit was probably copied from there. */
     .loosest_max = 0.25,
     .example = {.dataset = EXAMPLE_DATASET,
                 .config = "{\"min_coverage\": 0}",
                 .value = 0.02,
                 .explanation = "The truth moves 101 m, which makes one segment of 100 m. The "
                                "estimate ends 2 m too far: 2/100."}},
    {DRIFT_METRIC(ROTATION), .name = "kitti_rotation_error", .display_name = "KITTI rotation drift",
     .description = "Orientation drift in degrees for each metre travelled.",
     .methodology = METHOD "the remaining angle divided by the segment's nominal length.",
     .unit = "deg/m",
     .example = {.dataset = EXAMPLE_DATASET,
                 .config = "{\"min_coverage\": 0}",
                 .value = 0.9,
                 .explanation = "The truth moves 101 m, which makes one segment of 100 m. The "
                                "estimate ends rolled by 90 degrees: 90/100."}}};

const struct metric_set localization_drift_metrics = {&localization_family, "kitti_drift", metrics,
                                                      COUNT_OF(metrics), METRIC_TRAJECTORY};
