/* Vectors, 3x3 matrices and rigid motions, by value. */
#pragma once

#include <math.h>

struct vector {
    double x, y, z;
};

/* By rows. */
struct matrix {
    struct vector x, y, z;
};

/* Maps a point p to rotation * p + translation. */
struct motion {
    struct matrix rotation;
    struct vector translation;
};

#define MATRIX_IDENTITY ((struct matrix){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})
#define DEGREES_PER_RADIAN (180 / M_PI)

static inline struct vector vector_at(const double *numbers)
{
    return (struct vector){numbers[0], numbers[1], numbers[2]};
}

static inline struct vector vector_add(struct vector a, struct vector b)
{
    return (struct vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct vector vector_subtract(struct vector a, struct vector b)
{
    return (struct vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline struct vector vector_scale(struct vector a, double factor)
{
    return (struct vector){a.x * factor, a.y * factor, a.z * factor};
}

static inline double vector_dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vector vector_cross(struct vector a, struct vector b)
{
    return (struct vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vector_length(struct vector a)
{
    return sqrt(vector_dot(a, a));
}

static inline struct matrix matrix_at(const double *numbers)
{
    return (struct matrix){vector_at(numbers), vector_at(numbers + 3), vector_at(numbers + 6)};
}

/* The rotation that a quaternion of any length but 0 stands for. */
static inline struct matrix matrix_of_quaternion(double w, struct vector v)
{
    struct vector s = vector_scale(v, 2 / (w * w + vector_dot(v, v)));
    return (struct matrix){{1 - s.y * v.y - s.z * v.z, s.x * v.y - s.z * w, s.x * v.z + s.y * w},
                           {s.x * v.y + s.z * w, 1 - s.x * v.x - s.z * v.z, s.y * v.z - s.x * w},
                           {s.x * v.z - s.y * w, s.y * v.z + s.x * w, 1 - s.x * v.x - s.y * v.y}};
}

/* The outer product a b'. */
static inline struct matrix matrix_outer(struct vector a, struct vector b)
{
    return (struct matrix){vector_scale(b, a.x), vector_scale(b, a.y), vector_scale(b, a.z)};
}

static inline struct matrix matrix_add(struct matrix a, struct matrix b)
{
    return (struct matrix){vector_add(a.x, b.x), vector_add(a.y, b.y), vector_add(a.z, b.z)};
}

static inline struct matrix matrix_scale(struct matrix m, double factor)
{
    return (struct matrix){vector_scale(m.x, factor), vector_scale(m.y, factor),
                           vector_scale(m.z, factor)};
}

static inline struct matrix matrix_transpose(struct matrix m)
{
    return (struct matrix){{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

static inline struct vector matrix_apply(struct matrix m, struct vector v)
{
    return (struct vector){vector_dot(m.x, v), vector_dot(m.y, v), vector_dot(m.z, v)};
}

static inline struct matrix matrix_multiply(struct matrix a, struct matrix b)
{
    struct matrix columns = matrix_transpose(b);
    return (struct matrix){matrix_apply(columns, a.x), matrix_apply(columns, a.y),
                           matrix_apply(columns, a.z)};
}

static inline double matrix_trace(struct matrix m)
{
    return m.x.x + m.y.y + m.z.z;
}

static inline double matrix_determinant(struct matrix m)
{
    return vector_dot(m.x, vector_cross(m.y, m.z));
}

static inline struct matrix matrix_inverse(struct matrix m)
{
    struct matrix cofactors = {vector_cross(m.y, m.z), vector_cross(m.z, m.x),
                               vector_cross(m.x, m.y)};
    return matrix_scale(matrix_transpose(cofactors), 1 / matrix_determinant(m));
}

/* from^-1 * to, where `invert` is matrix_transpose or matrix_inverse. The two differ for the
 * rounded rotations that files hold, and each benchmark's figures depend on its own choice. */
static inline struct motion motion_between(struct motion from, struct motion to,
                                           struct matrix (*invert)(struct matrix))
{
    struct matrix back = invert(from.rotation);
    return (struct motion){matrix_multiply(back, to.rotation),
                           matrix_apply(back, vector_subtract(to.translation, from.translation))};
}
