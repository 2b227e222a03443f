#include "core/formats/motion/mot_file.h"

#include "core/formats/motion/number_rows.h"

enum {
    FRAME,
    ID,
    LEFT,
    TOP,
    WIDTH,
    HEIGHT,
    FLAG,
    CLASS,
    VISIBILITY
};

static enum track_class class_of(const struct number_row *row)
{
    double class = row->count > CLASS ? row->fields[CLASS] : 0;
    bool is_known = class >= 1 && class <= TRACK_LAST_CLASS && (int)class == class;
    return is_known ? (enum track_class) class : TRACK_NO_CLASS;
}

static bool convert(const void *user_data, const struct number_row *row, void *record,
                    struct error *error)
{
    (void)user_data;
    const double *fields = row->fields;
    if (row->count < MOT_BOX_FIELDS) {
        return FAIL(error,
                    "expected at least 6 fields (frame, id, left, top, width, height), found %zu",
                    row->count);
    }
    if (!number_rows_check_label(row, FRAME, "frame", error) ||
        !number_rows_check_label(row, ID, "id", error)) {
        return false;
    }
    enum track_class class = class_of(row);
    *(struct track_row *)record = (struct track_row){
        .box = {fields[LEFT], fields[TOP], fields[WIDTH], fields[HEIGHT]},
        .frame = (uint64_t)(int64_t)fields[FRAME],
        .id = (uint64_t)(int64_t)fields[ID] % (UINT64_C(1) << TRACK_ID_BITS),
        .class = class,
        .is_flagged = row->count <= FLAG || fields[FLAG] != 0,
        .fits_thousandths = track_box_fits_thousandths(fields + LEFT),
        /* In MOT15's ten columns the eighth is a world coordinate, which may look like a class. */
        .has_class_layout = class != TRACK_NO_CLASS && row->count <= VISIBILITY + 1};
    return true;
}

static bool has_part(struct text word, const char *part)
{
    for (struct text rest = word; rest.size >= strlen(part); rest.data++, rest.size--) {
        if (text_equal_any_case((struct text){rest.data, strlen(part)}, text_of(part))) {
            return true;
        }
    }
    return false;
}

/* A header that has a name for each column must name MOT's. Corners read as a width and a height
 * would inflate every box, and so every IoU. A comment is only held to that last point. */
static bool check_header(const struct preamble *preamble, struct error *error)
{
    struct text header = preamble->header;
    struct text names[MOT_BOX_FIELDS];
    for (size_t i = 0; i < MOT_BOX_FIELDS; i++) {
        names[i] = preamble_next_word(&header);
    }
    bool names_corner = has_part(names[WIDTH], "x2") || has_part(names[WIDTH], "max") ||
                        has_part(names[WIDTH], "right");
    bool names_others = names[HEIGHT].size > 0 && !preamble->header_is_comment &&
                        !(has_part(names[FRAME], "frame") && has_part(names[WIDTH], "w") &&
                          has_part(names[HEIGHT], "h") && !has_part(names[LEFT], "c"));
    return !(names_others || (names_corner && has_part(names[FRAME], "frame"))) ||
           FAIL(error,
                "the header is \"%.*s\", but the columns must start with frame, id, left, top, "
                "width and height",
                TEXT_ARGS(preamble->header));
}

bool mot_file_read(const struct context *context, struct stream *stream, bool is_truth,
                   struct track_boxes *boxes, struct error *error)
{
    struct row_reader reader = {.record_size = sizeof(struct track_row),
                                .fields_wanted = is_truth ? 0 : MOT_BOX_FIELDS,
                                .check_header = check_header,
                                .convert = convert};
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    void *rows;
    size_t count;
    bool done = number_rows_read(&scratch, stream, &reader, &rows, &count, error) &&
                track_boxes_build(context, rows, count, is_truth, boxes, error);
    arena_destroy(scratch.arena);
    return done;
}
