#include "core/metrics/localization/plots.h"

#include <sys/param.h>

#include "core/metrics/chart.h"

/* A map needs more points than a curve does, or its loops turn into polygons. */
enum {
    MAP_POINT_LIMIT = 500
};

/* The position of point `index` of `kept`, which are spread over `count` and include both ends. */
static size_t thinned(size_t index, size_t kept, size_t count)
{
    return kept > 1 ? index * (count - 1) / (kept - 1) : 0;
}

struct plotted_path {
    double positions[MAP_POINT_LIMIT][3];
    size_t count;
};

static void path_add(struct plotted_path *path, struct vector position)
{
    double *added = path->positions[path->count++];
    added[0] = position.x;
    added[1] = position.y;
    added[2] = position.z;
}

/* On a tie, z: it is up in most worlds. */
static size_t flattest_axis(const struct plotted_path *path)
{
    size_t flattest = 0;
    double least_range = INFINITY;
    for (size_t axis = 0; axis < 3; axis++) {
        double low = INFINITY;
        double high = -INFINITY;
        for (size_t i = 0; i < path->count; i++) {
            low = fmin(low, path->positions[i][axis]);
            high = fmax(high, path->positions[i][axis]);
        }
        if (high - low <= least_range) {
            least_range = high - low;
            flattest = axis;
        }
    }
    return flattest;
}

static bool add_path(json_t *chart, struct text name, const struct plotted_path *path,
                     size_t across, size_t up)
{
    double points[MAP_POINT_LIMIT][2];
    for (size_t i = 0; i < path->count; i++) {
        points[i][0] = path->positions[i][across];
        points[i][1] = path->positions[i][up];
    }
    return chart_add_series(chart, name, points[0], path->count, 2);
}

static bool chart_trajectories(const struct scope *scope, const struct config *config,
                               json_t **chart, struct error *error)
{
    static const char *const labels[] = {"x (m)", "y (m)", "z (m)"};
    const struct aligned_poses *poses;
    if (!localization_align(scope, config, &poses, error)) {
        return false;
    }
    if (poses->undefined) {
        return true;
    }
    /* All of the truth, so that the part which the estimate lacks can be seen. */
    struct plotted_path truth = {.count = 0};
    size_t kept = MIN(poses->truth->count, MAP_POINT_LIMIT);
    for (size_t i = 0; i < kept; i++) {
        path_add(&truth, trajectory_position(poses->truth, thinned(i, kept, poses->truth->count)));
    }
    struct plotted_path estimate = {.count = 0};
    kept = MIN(poses->association->count, MAP_POINT_LIMIT);
    for (size_t i = 0; i < kept; i++) {
        size_t pair = thinned(i, kept, poses->association->count);
        path_add(&estimate, vector_add(poses->truth_centre, aligned_estimated_offset(poses, pair)));
    }
    size_t hidden = flattest_axis(&truth);
    size_t across = hidden == 0 ? 1 : 0;
    size_t up = hidden == 2 ? 1 : 2;
    bool is_aligned = poses->rules.alignment != ALIGNMENT_NONE;
    *chart = chart_lines("Trajectories", labels[across], labels[up], FRAME_EQUAL_SCALE);
    return (add_path(*chart, TEXT("truth"), &truth, across, up) &&
            add_path(*chart, text_of(is_aligned ? "aligned estimate" : "estimate"), &estimate,
                     across, up)) ||
           FAIL_MEMORY(error);
}

const struct detail plot_trajectories = {.name = "trajectories", .build = chart_trajectories};

bool plot_errors(const struct aligned_poses *poses, const struct error_series *series,
                 json_t **chart, struct error *error)
{
    bool is_timed = poses->truth->stamps == STAMP_SECONDS;
    double start = is_timed ? trajectory_stamp(poses->truth, 0) : 0;
    double points[CHART_POINT_LIMIT][2];
    size_t kept = MIN(series->count, CHART_POINT_LIMIT);
    for (size_t point = 0; point < kept; point++) {
        size_t worst = point * series->count / kept;
        for (size_t i = worst, end = (point + 1) * series->count / kept; i < end; i++) {
            worst = series->errors[i] > series->errors[worst] ? i : worst;
        }
        size_t pair = series->pairs ? series->pairs[worst] : worst;
        points[point][0] =
            trajectory_stamp(poses->truth, poses->association->pairs[pair].truth) - start;
        points[point][1] = series->errors[worst];
    }
    *chart =
        chart_lines(series->title, is_timed ? "time (s)" : "frame", series->y_label, FRAME_FREE);
    return chart_add_series(*chart,
                            text_of(kept < series->count ? "largest error nearby" : "error"),
                            points[0], kept, 2) ||
           FAIL_MEMORY(error);
}
