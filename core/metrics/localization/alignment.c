#include "core/metrics/localization/alignment.h"

#include "core/metrics/localization/umeyama.h"

enum {
    FEWEST_PAIRS_TO_ALIGN = 3
};

static struct vector raw_estimated_position(const struct aligned_poses *poses, size_t pair)
{
    return trajectory_position(poses->estimate, poses->association->pairs[pair].estimate);
}

/* Sums offsets from the first position, which keeps the digits of map coordinates and gives the
 * very position if all are equal. */
static void find_centres(struct aligned_poses *poses)
{
    struct vector true_first = aligned_true_position(poses, 0);
    struct vector estimated_first = raw_estimated_position(poses, 0);
    struct vector true_sum = {0};
    struct vector estimated_sum = {0};
    for (size_t pair = 1; pair < poses->association->count; pair++) {
        true_sum =
            vector_add(true_sum, vector_subtract(aligned_true_position(poses, pair), true_first));
        estimated_sum = vector_add(
            estimated_sum, vector_subtract(raw_estimated_position(poses, pair), estimated_first));
    }
    double share = 1 / (double)poses->association->count;
    poses->truth_centre = vector_add(true_first, vector_scale(true_sum, share));
    poses->estimate_centre = vector_add(estimated_first, vector_scale(estimated_sum, share));
}

static void fit(const struct context *context, struct aligned_poses *poses)
{
    find_centres(poses);
    struct matrix products = {0};
    double true_spread = 0;
    double estimated_spread = 0;
    for (size_t pair = 0; pair < poses->association->count; pair++) {
        struct vector y = vector_subtract(aligned_true_position(poses, pair), poses->truth_centre);
        struct vector x =
            vector_subtract(raw_estimated_position(poses, pair), poses->estimate_centre);
        products = matrix_add(products, matrix_outer(y, x));
        true_spread += vector_dot(y, y);
        estimated_spread += vector_dot(x, x);
    }
    bool scales = poses->rules.alignment == ALIGNMENT_SIM3;
    if (!isfinite(true_spread * estimated_spread)) {
        poses->undefined = "the positions are too large to align";
        return;
    }
    if (scales && (true_spread == 0 || estimated_spread == 0)) {
        poses->undefined = "one trajectory never moves, so sim3 has no scale to find";
        return;
    }
    struct best_rotation best = umeyama_rotation(products);
    poses->rotation = best.rotation;
    poses->scale = scales ? best.agreement / estimated_spread : 1;
    if (!best.is_unique) {
        context_warn(context, WARNING_COLLINEAR_ALIGNMENT,
                     "the paired positions are collinear, so the aligning rotation is not unique; "
                     "the errors are the same for each of them");
    }
}

static bool build_aligned(const struct scope *scope, const void *key, const void **cached,
                          struct error *error)
{
    const struct poses *content = scope->dataset->content;
    struct aligned_poses *poses = ARENA_NEW(scope->context->arena, struct aligned_poses, 1);
    if (!poses) {
        return FAIL_MEMORY(error);
    }
    *poses = (struct aligned_poses){.rules = *(const struct alignment_rules *)key,
                                    .truth = content->truth,
                                    .estimate = content->estimate,
                                    .rotation = MATRIX_IDENTITY,
                                    .scale = 1};
    if (!association_cached(scope, poses->rules.association, &poses->association, error)) {
        return false;
    }
    bool aligns = poses->rules.alignment != ALIGNMENT_NONE;
    if (poses->association->count == 0) {
        poses->undefined = "no estimated pose has a true pose at its timestamp or frame";
    } else if (aligns && poses->association->count < FEWEST_PAIRS_TO_ALIGN) {
        poses->undefined = "alignment needs at least 3 pairs of poses";
    } else if (aligns) {
        fit(scope->context, poses);
    }
    *cached = poses;
    return true;
}

bool alignment_cached(const struct scope *scope, struct alignment_rules rules,
                      const struct aligned_poses **poses, struct error *error)
{
    const void *cached = NULL;
    bool built =
        scope_cached(scope, CACHE_DATASET, build_aligned, &rules, sizeof rules, &cached, error);
    *poses = cached;
    return built;
}

static struct matrix rotation_of(const double *pose, enum rotation_kind kind)
{
    const double *numbers = pose + POSE_ROTATION;
    switch (kind) {
    case ROTATION_XYZW:
        return matrix_of_quaternion(numbers[3], vector_at(numbers));
    case ROTATION_WXYZ:
        return matrix_of_quaternion(numbers[0], vector_at(numbers + 1));
    case ROTATION_MATRIX:
        break;
    }
    return matrix_at(numbers);
}

struct motion aligned_true_pose(const struct aligned_poses *poses, size_t pair)
{
    const double *pose = trajectory_pose(poses->truth, poses->association->pairs[pair].truth);
    return (struct motion){rotation_of(pose, poses->truth->rotations),
                           aligned_true_position(poses, pair)};
}

struct motion aligned_estimated_pose(const struct aligned_poses *poses, size_t pair)
{
    const double *pose = trajectory_pose(poses->estimate, poses->association->pairs[pair].estimate);
    struct vector centred =
        vector_subtract(raw_estimated_position(poses, pair), poses->estimate_centre);
    return (struct motion){rotation_of(pose, (enum rotation_kind)poses->rules.estimate_rotations),
                           vector_scale(centred, poses->scale)};
}
