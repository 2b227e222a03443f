#include "core/metrics/localization/intervals.h"

#include "core/metrics/localization/nearest.h"

/* A stretch's length may differ from delta by this share of delta. */
static const double length_tolerance = 0.1;

static void add_interval(struct pose_intervals *intervals, size_t start, size_t end)
{
    intervals->starts[intervals->count] = (uint32_t)start;
    intervals->ends[intervals->count++] = (uint32_t)end;
}

static void count_frames(size_t pair_count, struct interval_rules rules,
                         struct pose_intervals *intervals)
{
    size_t delta = rules.delta < (double)pair_count ? (size_t)rules.delta : pair_count;
    for (size_t start = 0; start + delta < pair_count; start += rules.all_pairs ? 1 : delta) {
        add_interval(intervals, start, start + delta);
    }
}

/* The distance from the pair before. */
static double step_to(const struct aligned_poses *poses, bool from_truth, size_t pair)
{
    struct vector (*position)(const struct aligned_poses *, size_t) =
        from_truth ? aligned_true_position : aligned_estimated_offset;
    return vector_length(vector_subtract(position(poses, pair), position(poses, pair - 1)));
}

/* As in evo, the first stretch starts at the first mark and not at the first pose. */
static void mark_path(const struct aligned_poses *poses, struct interval_rules rules,
                      struct pose_intervals *intervals)
{
    size_t mark = 0;
    double walked = 0;
    for (size_t pair = 1; pair < poses->association->count; pair++) {
        walked += step_to(poses, rules.from_truth, pair);
        if (walked >= rules.delta) {
            if (mark > 0) {
                add_interval(intervals, mark, pair);
            }
            mark = pair;
            walked = 0;
        }
    }
}

static void measure_progress(const struct aligned_poses *poses, struct interval_rules rules,
                             double *progress)
{
    for (size_t i = 0; i < poses->association->count; i++) {
        struct pose_pair pair = poses->association->pairs[i];
        if (rules.unit == DELTA_SECONDS) {
            progress[i] = rules.from_truth ? trajectory_stamp(poses->truth, pair.truth)
                                           : trajectory_stamp(poses->estimate, pair.estimate);
        } else {
            progress[i] = i > 0 ? progress[i - 1] + step_to(poses, rules.from_truth, i) : 0;
        }
    }
}

static bool find_nearest_ends(const struct context *context, const struct aligned_poses *poses,
                              struct interval_rules rules, struct pose_intervals *intervals,
                              struct error *error)
{
    size_t count = poses->association->count;
    double *progress = ARENA_NEW(context->arena, double, count);
    if (!progress) {
        return FAIL_MEMORY(error);
    }
    measure_progress(poses, rules, progress);
    struct nearest_search search = {.list = {.numbers = progress, .count = count, .stride = 1}};
    for (size_t start = 0; start < count; start++) {
        struct nearest end = nearest_find(&search, start + 1, progress[start], rules.delta);
        if (end.distance <= length_tolerance * rules.delta) {
            add_interval(intervals, start, end.index);
        }
    }
    return true;
}

bool intervals_find(const struct context *context, const struct aligned_poses *poses,
                    struct interval_rules rules, struct pose_intervals *intervals,
                    struct error *error)
{
    size_t count = poses->association->count;
    *intervals = (struct pose_intervals){.starts = ARENA_NEW(context->arena, uint32_t, count),
                                         .ends = ARENA_NEW(context->arena, uint32_t, count)};
    if (!intervals->starts || !intervals->ends) {
        return FAIL_MEMORY(error);
    }
    if (rules.unit == DELTA_FRAMES) {
        count_frames(count, rules, intervals);
        return true;
    }
    if (rules.unit == DELTA_METERS && !rules.all_pairs) {
        mark_path(poses, rules, intervals);
        return true;
    }
    return find_nearest_ends(context, poses, rules, intervals, error);
}
