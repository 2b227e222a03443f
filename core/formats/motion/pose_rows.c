#include "core/formats/motion/pose_rows.h"

#include "core/data/geometry.h"

enum {
    AXIS_COLUMNS = POSE_QUATERNION_WIDTH - 1
};

struct pose_parser {
    const struct context *context;
    struct row_reader reader;
    struct trajectory *trajectory;
};

static bool read_stream(void *data, struct stream *stream, struct error *error)
{
    struct pose_parser *parser = data;
    struct trajectory *trajectory = parser->trajectory;
    void *records;
    if (!number_rows_read(parser->context, stream, &parser->reader, &records, &trajectory->count,
                          error)) {
        return false;
    }
    trajectory->numbers = records;
    return trajectory->count > 0 || FAIL(error, "the file has no poses");
}

bool pose_rows_read(const struct context *context, struct source *source, struct row_reader reader,
                    struct trajectory *trajectory, struct error *error)
{
    reader.record_size = trajectory_width(trajectory) * sizeof(double);
    reader.rows_are_equally_wide = true;
    struct pose_parser parser = {context, reader, trajectory};
    return source_read(context, source, read_stream, &parser, error);
}

/* x, y or z for a position's column; X, Y, Z or W for a quaternion's; otherwise 0. */
static char axis_of(struct text name)
{
    int last = ascii_lower(name.data[name.size - 1]);
    int first = ascii_lower(name.data[0]);
    bool is_lone = name.size <= 2 || name.data[name.size - 2] == '_' ||
                   name.data[name.size - 2] == '.' || text_starts_with(name, "quat");
    if (!is_lone || last < 'w' || last > 'z') {
        return 0;
    }
    bool is_rotation = first == 'q' || last == 'w' || memmem(name.data, name.size, "ori", 3) ||
                       memmem(name.data, name.size, "rot", 3);
    return (char)(is_rotation ? last - 'a' + 'A' : last);
}

struct header_axes {
    char order[AXIS_COLUMNS + 1]; /* such as "xyzWXYZ" */
    size_t words_before;
};

static struct header_axes axes_of(struct text header)
{
    struct header_axes axes = {0};
    size_t count = 0;
    for (struct text word; count < AXIS_COLUMNS && (word = preamble_next_word(&header)).size;) {
        axes.order[count] = axis_of(word);
        count += axes.order[count] != 0;
        axes.words_before += count == 0;
    }
    return axes;
}

bool pose_header_has_quaternion(const struct preamble *preamble)
{
    struct header_axes axes = axes_of(preamble->header);
    return strchr(axes.order, 'W') && strchr(axes.order, 'X');
}

static bool take_order_from_header(const struct preamble *preamble, struct trajectory *trajectory,
                                   struct error *error)
{
    struct header_axes axes = axes_of(preamble->header);
    bool names_axes = strlen(axes.order) >= 3 && !preamble->header_is_comment;
    if (!names_axes && !pose_header_has_quaternion(preamble)) {
        return true;
    }
    bool w_is_first = strcmp(axes.order, "xyzWXYZ") == 0;
    /* A comment may have other words before the columns' names. */
    if ((!w_is_first && strcmp(axes.order, "xyzXYZW") != 0) ||
        (!preamble->header_is_comment && axes.words_before != 1)) {
        return FAIL(error,
                    "the header is \"%.*s\", but the columns must start with the time, x, y, z and "
                    "a quaternion (qx qy qz qw, or qw qx qy qz)",
                    TEXT_ARGS(preamble->header));
    }
    trajectory->rotations = w_is_first ? ROTATION_WXYZ : ROTATION_XYZW;
    return true;
}

static bool convert_quaternion_row(const void *stamps_per_second, const struct number_row *row,
                                   void *record, struct error *error)
{
    const double *quaternion = row->fields + POSE_ROTATION;
    struct vector part = vector_at(quaternion);
    double squared_length = vector_dot(part, part) + quaternion[3] * quaternion[3];
    if (!isnormal(squared_length)) {
        return FAIL(error, "the quaternion has length %g, so it is no rotation",
                    sqrt(squared_length));
    }
    double *pose = record;
    memcpy(pose, row->fields, POSE_QUATERNION_WIDTH * sizeof *pose);
    pose[POSE_STAMP] /= *(const double *)stamps_per_second;
    return true;
}

bool pose_rows_read_quaternions(const struct context *context, struct source *source,
                                double stamps_per_second, struct trajectory *trajectory,
                                struct error *error)
{
    struct preamble preamble = preamble_of(source_probe(source)->head);
    struct row_reader reader = {.convert = convert_quaternion_row, .user_data = &stamps_per_second};
    return (take_order_from_header(&preamble, trajectory, error) ||
            FAIL_WITHIN(error, "%s", source_name(source))) &&
           pose_rows_read(context, source, reader, trajectory, error);
}
