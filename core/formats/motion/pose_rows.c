#include "core/formats/motion/pose_rows.h"

#include "core/data/geometry.h"

struct pose_parser {
    const struct context *context;
    pose_converter convert;
    struct first_row first;
    struct trajectory *trajectory;
};

struct first_row pose_rows_first(const struct source_probe *probe)
{
    struct first_row first;
    struct error ignored;
    return number_rows_first(probe->head, &first, &ignored) ? first : (struct first_row){0};
}

static bool convert_row(const void *user_data, const struct number_row *row, void *record,
                        struct error *error)
{
    const struct pose_parser *reading = user_data;
    return reading->convert(&reading->first, row, record, error);
}

static bool read_stream(void *data, struct stream *stream, struct error *error)
{
    struct pose_parser *reading = data;
    struct trajectory *trajectory = reading->trajectory;
    struct row_reader reader = {.record_size = trajectory_width(trajectory) * sizeof(double),
                                .convert = convert_row,
                                .user_data = reading};
    void *records;
    if (!number_rows_read(reading->context, stream, &reader, &records, &trajectory->count, error)) {
        return false;
    }
    trajectory->numbers = records;
    return trajectory->count > 0 || FAIL(error, "the file has no poses");
}

bool pose_rows_read(const struct context *context, struct source *source, pose_converter convert,
                    struct trajectory *trajectory, struct error *error)
{
    struct pose_parser reading = {context, convert, pose_rows_first(source_probe(source)),
                                  trajectory};
    return source_read(context, source, read_stream, &reading, error);
}

bool pose_rows_check_width(const struct first_row *first, const struct number_row *row,
                           struct error *error)
{
    return row->count == first->count ||
           FAIL(error, "expected %zu fields, as in the first row, found %zu", first->count,
                row->count);
}

bool pose_rows_take_quaternion(const struct number_row *row, double stamps_per_second, double *pose,
                               struct error *error)
{
    const double *quaternion = row->fields + POSE_ROTATION;
    struct vector part = vector_at(quaternion);
    double squared_length = vector_dot(part, part) + quaternion[3] * quaternion[3];
    if (!isnormal(squared_length)) {
        return FAIL(error, "the quaternion has length %g, so it is no rotation",
                    sqrt(squared_length));
    }
    memcpy(pose, row->fields, POSE_QUATERNION_WIDTH * sizeof *pose);
    pose[POSE_STAMP] /= stamps_per_second;
    return true;
}
