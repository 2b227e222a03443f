/* Poses of the KITTI odometry benchmark: [R|t] by rows, with or without a frame number first. */
#include "core/data/geometry.h"
#include "core/formats/motion/pose_rows.h"

enum {
    MATRIX_FIELDS = 12,
    NUMBERED_FIELDS = MATRIX_FIELDS + 1
};

/* Files round their rotations, and published figures use them as they are. */
static const double orthonormal_tolerance = 0.01;

static bool recognises(const struct source_probe *probe, bool stated)
{
    (void)stated;
    size_t fields = preamble_of(probe->head).field_count;
    return fields == MATRIX_FIELDS || fields == NUMBERED_FIELDS;
}

static bool is_near(struct vector a, struct vector b)
{
    return fabs(a.x - b.x) <= orthonormal_tolerance && fabs(a.y - b.y) <= orthonormal_tolerance &&
           fabs(a.z - b.z) <= orthonormal_tolerance;
}

static bool check_rotation(struct matrix rotation, struct error *error)
{
    struct matrix product = matrix_multiply(matrix_transpose(rotation), rotation);
    if (!is_near(product.x, MATRIX_IDENTITY.x) || !is_near(product.y, MATRIX_IDENTITY.y) ||
        !is_near(product.z, MATRIX_IDENTITY.z)) {
        return FAIL(error,
                    "the matrix is not a rotation: R'R is more than %g from the identity "
                    "(expected the 3x4 matrix [R|t] by rows)",
                    orthonormal_tolerance);
    }
    return matrix_determinant(rotation) > 0 ||
           FAIL(error, "the matrix is a reflection, not a rotation: its determinant is negative");
}

static bool convert(const void *user_data, const struct number_row *row, void *record,
                    struct error *error)
{
    (void)user_data;
    double *pose = record;
    bool is_numbered = row->count == NUMBERED_FIELDS;
    if (is_numbered && !number_rows_check_label(row, 0, "frame", error)) {
        return false;
    }
    pose[POSE_STAMP] = is_numbered ? row->fields[0] : 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const double *matrix_row = row->fields + is_numbered + 4 * axis;
        memcpy(pose + POSE_ROTATION + 3 * axis, matrix_row, 3 * sizeof *pose);
        pose[POSE_POSITION + axis] = matrix_row[3];
    }
    return check_rotation(matrix_at(pose + POSE_ROTATION), error);
}

static bool read_kitti(const struct context *context, struct source *source, void *result,
                       struct error *error)
{
    struct trajectory *trajectory = result;
    bool is_numbered = preamble_of(source_probe(source)->head).field_count == NUMBERED_FIELDS;
    *trajectory = (struct trajectory){.format = "KITTI",
                                      .stamps = is_numbered ? STAMP_FRAME : STAMP_ROW,
                                      .rotations = ROTATION_MATRIX};
    if (!pose_rows_read(context, source, (struct row_reader){.convert = convert}, trajectory,
                        error)) {
        return false;
    }
    for (size_t row = 0; !is_numbered && row < trajectory->count; row++) {
        trajectory->numbers[row * POSE_MATRIX_WIDTH + POSE_STAMP] = (double)row;
    }
    return true;
}

/* A trajectory with one pose on a line: an optional frame number, then the 3x4 matrix [R|t] by
 * rows. */
const struct format kitti_format = {
    .name = "kitti",
    .kind = DATA_POSES,
    .recognises = recognises,
    .read = read_kitti,
};
