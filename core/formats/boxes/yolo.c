/* YOLO text: `class cx cy w h` in fractions of the image, and a prediction's score last. */
#include <inttypes.h>
#include <math.h>

#include "core/base/digits.h"
#include "core/base/number.h"
#include "core/formats/boxes/label_files.h"

enum {
    CLASS_FIELD,
    BOX_FIELD,
    SCORE_FIELD = BOX_FIELD + 4,
    FIELD_CAPACITY = SCORE_FIELD + 2,
    INDEX_DIGITS = 10
};

/* Unclipped boxes reach a little past the image; pixels go far beyond. */
static const double largest_fraction = 2;

static bool recognises(const struct source_probe *probe, bool stated)
{
    return label_files_present(probe, ".txt") || (stated && label_files_possible(probe));
}

static bool check_line(const double *fields, size_t count, enum box_side side, struct error *error)
{
    size_t expected = SCORE_FIELD + (side == SIDE_DETECTIONS);
    if (count > SCORE_FIELD + 1) {
        return FAIL(error, "there are too many numbers for a box; polygons, keypoints and rotated "
                           "boxes are not read");
    }
    if (count != expected) {
        return FAIL(error, "expected %zu numbers (class cx cy w h%s), found %zu", expected,
                    side == SIDE_DETECTIONS ? " score" : "", count);
    }
    double class = fields[CLASS_FIELD];
    if (class < 0 || class > INT32_MAX || class != trunc(class)) {
        return FAIL(error, "expected a class index first, found %s", number_brief(class).text);
    }
    for (size_t i = BOX_FIELD; i < SCORE_FIELD; i++) {
        if (fabs(fields[i]) > largest_fraction) {
            return FAIL(error, "expected a box in fractions of the image, from 0 to 1, found %s",
                        number_brief(fields[i]).text);
        }
    }
    return true;
}

static bool read_fields(struct lines *lines, enum box_side side, double *fields,
                        struct error *error)
{
    size_t count;
    return lines_numbers(lines, fields, FIELD_CAPACITY, &count, error) &&
           (check_line(fields, count, side, error) ||
            FAIL_WITHIN(error, "line %" PRIu64, lines->line));
}

static bool parse(void *data, struct label_file *file, struct error *error)
{
    const struct box_request *request = data;
    struct lines lines = lines_of(file->content, 1);
    while (lines_next(&lines)) {
        double fields[FIELD_CAPACITY] = {0};
        if (!read_fields(&lines, file->side, fields, error)) {
            if (!config_get(request->options, &format_option)->given) {
                error_prefix(error, "read as YOLO, since \"format\" does not say \"voc\"");
            }
            return false;
        }
        struct box box = {.score = fields[SCORE_FIELD]};
        box_place(&box, &fields[BOX_FIELD], BOX_CXCYWH);
        char digits[INDEX_DIGITS];
        char *end = digits + INDEX_DIGITS;
        struct text label =
            text_between(digits_write_before((uint64_t)fields[CLASS_FIELD], end), end);
        if (!label_file_add(file, lines.line, label, &box, error)) {
            return false;
        }
    }
    return true;
}

static bool read_yolo(const struct context *context, struct source *source, void *data,
                      struct error *error)
{
    static const struct label_syntax syntax = {".txt", parse};
    struct box_request *request = data;
    request->traits.normalized = true;
    return label_files_read(context, source, request, &syntax, request, error);
}

/* YOLO text files, one for each image. */
const struct format yolo_format = {
    .name = "yolo",
    .kind = DATA_BOXES,
    .recognises = recognises,
    .read = read_yolo,
};
