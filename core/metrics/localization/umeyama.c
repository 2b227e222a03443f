#include "core/metrics/localization/umeyama.h"

#include <float.h>

enum {
    SWEEP_LIMIT = 30 /* convergence is quadratic, and takes about five */
};

static const double collinear_ratio = 1e-10;

/* One term of a singular value decomposition M = U D V'. */
struct singular_pair {
    struct vector from; /* a column of V */
    struct vector to;   /* M times it: the column of U, times the singular value */
};

static void turn(struct vector *a, struct vector *b, double cosine, double sine)
{
    struct vector first = *a;
    *a = vector_subtract(vector_scale(first, cosine), vector_scale(*b, sine));
    *b = vector_add(vector_scale(first, sine), vector_scale(*b, cosine));
}

/* Turns two axes until their images are perpendicular. False if they already were. */
static bool make_perpendicular(struct singular_pair *a, struct singular_pair *b)
{
    double aa = vector_dot(a->to, a->to);
    double bb = vector_dot(b->to, b->to);
    double ab = vector_dot(a->to, b->to);
    if (fabs(ab) <= DBL_EPSILON * sqrt(aa * bb)) {
        return false;
    }
    double cotangent = (bb - aa) / (2 * ab); /* of twice the angle */
    double tangent = copysign(1, cotangent) / (fabs(cotangent) + hypot(1, cotangent));
    double cosine = 1 / hypot(1, tangent);
    turn(&a->from, &b->from, cosine, cosine * tangent);
    turn(&a->to, &b->to, cosine, cosine * tangent);
    return true;
}

static void put_longer_first(struct singular_pair *a, struct singular_pair *b)
{
    if (vector_length(b->to) > vector_length(a->to)) {
        struct singular_pair longer = *b;
        *b = *a;
        *a = longer;
    }
}

/* One-sided Jacobi, which unlike the eigenvectors of M'M keeps small singular values accurate. */
static void decompose(struct matrix matrix, struct singular_pair axes[3])
{
    struct matrix columns = matrix_transpose(matrix);
    axes[0] = (struct singular_pair){{1, 0, 0}, columns.x};
    axes[1] = (struct singular_pair){{0, 1, 0}, columns.y};
    axes[2] = (struct singular_pair){{0, 0, 1}, columns.z};
    bool turned = true;
    for (int sweep = 0; turned && sweep < SWEEP_LIMIT; sweep++) {
        turned = make_perpendicular(&axes[0], &axes[1]);
        turned |= make_perpendicular(&axes[0], &axes[2]);
        turned |= make_perpendicular(&axes[1], &axes[2]);
    }
    put_longer_first(&axes[0], &axes[1]);
    put_longer_first(&axes[1], &axes[2]);
    put_longer_first(&axes[0], &axes[1]);
}

static struct vector unit(struct vector vector)
{
    return vector_scale(vector, 1 / vector_length(vector));
}

static struct vector any_perpendicular(struct vector unit_vector)
{
    struct vector other =
        fabs(unit_vector.x) < 0.5 ? (struct vector){1, 0, 0} : (struct vector){0, 1, 0};
    return unit(vector_cross(unit_vector, other));
}

struct best_rotation umeyama_rotation(struct matrix covariance)
{
    double size =
        vector_length(covariance.x) + vector_length(covariance.y) + vector_length(covariance.z);
    if (size == 0) {
        return (struct best_rotation){.rotation = MATRIX_IDENTITY};
    }
    struct singular_pair axes[3];
    decompose(matrix_scale(covariance, 1 / size), axes);
    double spread_ratio = vector_length(axes[1].to) / vector_length(axes[0].to);
    struct vector first = unit(axes[0].to);
    struct vector second = spread_ratio > DBL_EPSILON ? unit(axes[1].to) : any_perpendicular(first);

    /* Completing both bases by cross products is the paper's sign matrix S. */
    struct matrix u_transposed = {first, second, vector_cross(first, second)};
    struct matrix v_transposed = {axes[0].from, axes[1].from,
                                  vector_cross(axes[0].from, axes[1].from)};
    struct matrix rotation = matrix_multiply(matrix_transpose(u_transposed), v_transposed);
    return (struct best_rotation){
        .rotation = rotation,
        .agreement = matrix_trace(matrix_multiply(matrix_transpose(rotation), covariance)),
        .is_unique = spread_ratio > collinear_ratio};
}
