#include <criterion/criterion.h>

#include "core/base/random.h"
#include "core/metrics/localization/alignment.h"

TestSuite(alignment, .timeout = TEST_SECONDS);

enum {
    POSES = 30,
    TRIALS = 300
};

/* The estimate is a cloud of points, and the truth is its image under a known transform. */
struct scene {
    struct vector spread; /* of the cloud along each axis */
    struct matrix rotation;
    struct vector translation;
    double scale;
};

struct fit {
    struct aligned_poses poses;
    double largest_error;
};

static struct vector random_vector(struct random *random, struct vector size)
{
    double x = random_uniform(random) - 0.5;
    double y = random_uniform(random) - 0.5;
    double z = random_uniform(random) - 0.5;
    return (struct vector){x * size.x, y * size.y, z * size.z};
}

static struct matrix random_rotation(struct random *random)
{
    double w = random_uniform(random) - 0.5;
    return matrix_of_quaternion(w, random_vector(random, (struct vector){1, 1, 1}));
}

static struct scene random_scene(struct random *random, struct vector spread)
{
    struct scene scene = {.spread = spread, .rotation = random_rotation(random), .scale = 1};
    scene.translation = random_vector(random, (struct vector){100, 100, 100});
    return scene;
}

static void put_pose(double *pose, size_t stamp, struct vector position)
{
    const double numbers[] = {(double)stamp, position.x, position.y, position.z, 0, 0, 0, 1};
    memcpy(pose, numbers, sizeof numbers);
}

static struct fit fit_scene(struct random *random, struct scene scene, enum alignment alignment)
{
    double numbers[2][POSES][POSE_QUATERNION_WIDTH];
    struct matrix tilt = random_rotation(random);
    for (size_t i = 0; i < POSES; i++) {
        struct vector x = matrix_apply(tilt, random_vector(random, scene.spread));
        struct vector y = vector_scale(matrix_apply(scene.rotation, x), scene.scale);
        put_pose(numbers[0][i], i, vector_add(y, scene.translation));
        put_pose(numbers[1][i], i, x);
    }
    struct trajectory truth = {.numbers = (double *)numbers[0], .count = POSES};
    struct trajectory estimate = {.numbers = (double *)numbers[1], .count = POSES};
    struct poses content = {.truth = &truth, .estimate = &estimate};
    struct dataset dataset = {.kind = DATA_POSES, .content = &content, .unit_count = 1};
    struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
    struct scope scope;
    struct error error;
    const struct aligned_poses *poses;
    cr_assert(scope_of_dataset(&context, &dataset, &scope, &error));
    cr_assert(
        alignment_cached(&scope, (struct alignment_rules){.alignment = alignment}, &poses, &error));
    struct fit fit = {*poses, 0};
    for (size_t i = 0; i < POSES; i++) {
        struct vector moved = vector_add(poses->truth_centre, aligned_estimated_offset(poses, i));
        double distance = vector_length(vector_subtract(moved, aligned_true_position(poses, i)));
        fit.largest_error = distance <= fit.largest_error ? fit.largest_error : distance;
    }
    arena_destroy(context.arena);
    return fit;
}

static double distance_between(struct matrix a, struct matrix b)
{
    struct matrix difference = matrix_add(a, matrix_scale(b, -1));
    return sqrt(matrix_trace(matrix_multiply(difference, matrix_transpose(difference))));
}

static bool is_rotation(struct matrix m)
{
    return distance_between(matrix_multiply(m, matrix_transpose(m)), MATRIX_IDENTITY) < 1e-12 &&
           matrix_determinant(m) > 0;
}

Test(alignment, recovers_a_known_similarity_in_space_and_in_a_plane)
{
    struct random random = {1};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct scene scene = random_scene(&random, (struct vector){9, 4, trial % 2 ? 2 : 0});
        scene.scale = exp(8 * random_uniform(&random) - 4);
        struct fit fit = fit_scene(&random, scene, ALIGNMENT_SIM3);
        cr_assert_lt(distance_between(fit.poses.rotation, scene.rotation), 1e-10);
        cr_assert_lt(fabs(fit.poses.scale / scene.scale - 1), 1e-10);
        cr_assert_lt(fit.largest_error, 1e-10);
    }
}

Test(alignment, keeps_its_digits_in_map_coordinates)
{
    struct random random = {2};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct scene scene = random_scene(&random, (struct vector){9, 4, 2});
        scene.translation = (struct vector){5e5, 9.9e6, 120};
        cr_assert_lt(fit_scene(&random, scene, ALIGNMENT_SE3).largest_error, 1e-8);
    }
}

Test(alignment, finds_a_true_rotation_for_points_on_a_line_or_on_one_spot)
{
    struct random random = {3};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct scene scene = random_scene(&random, (struct vector){trial % 5, 0, 0});
        struct fit fit = fit_scene(&random, scene, ALIGNMENT_SE3);
        cr_assert(is_rotation(fit.poses.rotation), "trial %d", trial);
        cr_assert_lt(fit.largest_error, 1e-10);
    }
}

Test(alignment, never_undoes_a_mirror_image)
{
    struct random random = {4};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct scene scene = random_scene(&random, (struct vector){9, 4, 2});
        scene.rotation.z = vector_scale(scene.rotation.z, -1);
        struct fit fit = fit_scene(&random, scene, ALIGNMENT_SIM3);
        cr_assert(is_rotation(fit.poses.rotation));
        cr_assert_gt(fit.largest_error, 0.5);
    }
}
