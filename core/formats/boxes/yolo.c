/* YOLO text, as Ultralytics writes it. A line has a class index and then, in fractions of the
 * image, a box (cx cy w h), a box with keypoints, or a polygon. A prediction adds its score, and in
 * tracking mode a track id. */
#include <inttypes.h>
#include <math.h>

#include "core/base/digits.h"
#include "core/base/number.h"
#include "core/formats/boxes/dota.h"

enum {
    BOX_NUMBERS = 4,
    LEAST_POLYGON_NUMBERS = 6,
    INDEX_DIGITS = 10
};

/* Unclipped boxes reach a little past the image; pixels go far beyond. */
static const double largest_fraction = 2;

struct yolo_line {
    double class_index;
    double *numbers; /* the geometry alone */
    size_t count;
    size_t point_size; /* the numbers for each keypoint, 2 or 3; 0 if it has no keypoints */
    double score;
};

static bool recognises(const struct source_probe *probe, bool stated)
{
    return label_files_present(probe, ".txt") || (stated && label_files_possible(probe));
}

static bool is_polygon_size(size_t count)
{
    return count >= LEAST_POLYGON_NUMBERS && count % 2 == 0;
}

/* Whether every third number after the box is a visibility of 0, 1 or 2. A polygon that runs along
 * the image's edge may have a few zeros and ones there. */
static bool has_visibilities(const double *numbers, size_t count, bool is_expected)
{
    enum {
        CONCLUSIVE_POINTS = 4
    };
    if (count <= BOX_NUMBERS || (count - BOX_NUMBERS) % 3 != 0) {
        return false;
    }
    bool is_certain =
        is_expected || !is_polygon_size(count) || count >= BOX_NUMBERS + 3 * CONCLUSIVE_POINTS;
    bool all_zero = true;
    for (size_t i = BOX_NUMBERS + 2; i < count; i += 3) {
        if (numbers[i] != 0 && numbers[i] != 1 && numbers[i] != 2) {
            return false;
        }
        is_certain |= numbers[i] == 2;
        all_zero &= numbers[i] == 0 && numbers[i - 1] == 0 && numbers[i - 2] == 0;
    }
    return is_certain || all_zero;
}

/* Keypoints without visibilities have the length of a polygon. They lie within their box, whereas a
 * polygon's second point, which stands where the box's size would, lies among the others. */
static bool could_be_keypoints(const struct yolo_line *line)
{
    const double *numbers = line->numbers;
    for (size_t i = 2; i < line->count; i += 2) {
        bool is_within = fabs(numbers[i] - numbers[0]) <= 0.55 * numbers[2] &&
                         fabs(numbers[i + 1] - numbers[1]) <= 0.55 * numbers[3];
        if (i == 2 ? is_within : !is_within && (numbers[i] > 0 || numbers[i + 1] > 0)) {
            return false;
        }
    }
    return true;
}

static bool lay_out_object(const struct box_request *request, struct yolo_line *line,
                           struct error *error)
{
    bool wants_points = request->kind == &keypoints_kind;
    line->point_size = has_visibilities(line->numbers, line->count, wants_points) ? 3
                       : wants_points && is_polygon_size(line->count)             ? 2
                                                                                  : 0;
    return line->count == BOX_NUMBERS || line->point_size || is_polygon_size(line->count) ||
           FAIL(error,
                "expected 5 numbers (class cx cy w h), a polygon or keypoints, found %zu "
                "numbers%s",
                line->count + 1, line->count == BOX_NUMBERS + 1 ? "; are these predictions?" : "");
}

/* The numbers for each keypoint, if `count` numbers are a box with the truth's keypoints; else 0.
 */
static size_t point_size_of(const struct box_request *request, size_t count)
{
    size_t points = request->kind && request->kind != &keypoints_kind ? 0 : request->point_count;
    return !points                             ? 0
           : count == BOX_NUMBERS + 3 * points ? 3
                                               : 2 * (count == BOX_NUMBERS + 2 * points);
}

static bool lay_out_detection(const struct box_request *request, struct yolo_line *line,
                              struct error *error)
{
    size_t count = line->count;
    bool lacks_score = count == BOX_NUMBERS || point_size_of(request, count) == 3;
    if (count > BOX_NUMBERS && !lacks_score) {
        double last = line->numbers[count - 1];
        for (size_t extra = 1; extra <= 1U + (last >= 1 && last == trunc(last)); extra++) {
            line->count = count - extra;
            line->score = line->numbers[line->count];
            line->point_size = point_size_of(request, line->count);
            if (line->count == BOX_NUMBERS || line->point_size || is_polygon_size(line->count)) {
                return true;
            }
        }
    }
    return FAIL(error,
                "expected 6 numbers (class cx cy w h score), or a polygon or keypoints and then a "
                "score, found %zu numbers%s",
                count + 1,
                count < BOX_NUMBERS ? ""
                                    : "; Ultralytics writes the score only with save_conf=True");
}

static bool check_line(const struct yolo_line *line, struct error *error)
{
    double class = line->class_index;
    if (class < 0 || class > INT32_MAX || class != trunc(class)) {
        return FAIL(error, "expected a class index first, found %s", number_brief(class).text);
    }
    for (size_t i = 0; i < line->count; i++) {
        if (fabs(line->numbers[i]) > largest_fraction) {
            return FAIL(error, "expected fractions of the image, from 0 to 1, found %s",
                        number_brief(line->numbers[i]).text);
        }
    }
    return true;
}

static bool read_line(const struct box_request *request, struct label_file *file,
                      struct lines *lines, struct yolo_line *line, struct error *error)
{
    struct box_thread *thread = file->thread;
    size_t count = 0;
    do {
        size_t added;
        if (!box_thread_reserve_numbers(thread, count + 1, error) ||
            !lines_numbers(lines, thread->numbers + count, thread->number_capacity - count, &added,
                           error)) {
            return false;
        }
        count += added;
    } while (count == thread->number_capacity);
    *line = (struct yolo_line){thread->numbers[0], thread->numbers + 1, .count = count - 1};
    bool laid_out = file->side == SIDE_OBJECTS ? lay_out_object(request, line, error)
                                               : lay_out_detection(request, line, error);
    return (laid_out && check_line(line, error)) ||
           FAIL_WITHIN(error, "line %" PRIu64, lines->line);
}

static bool add_line(struct label_file *file, uint64_t number, const struct yolo_line *line,
                     struct error *error)
{
    struct box_traits *seen = &file->thread->seen;
    seen->normalized = true;
    char digits[INDEX_DIGITS];
    char *end = digits + INDEX_DIGITS;
    struct text label = text_between(digits_write_before((uint64_t)line->class_index, end), end);
    struct box box = {.score = line->score};
    if (line->count > BOX_NUMBERS && !line->point_size) {
        seen->doubtful_polygon_count += could_be_keypoints(line);
        return label_file_add_polygon(file, number, label, &box, line->numbers, line->count / 2,
                                      error);
    }
    box_place(&box, line->numbers, BOX_CXCYWH);
    size_t point_count = line->point_size ? (line->count - BOX_NUMBERS) / line->point_size : 0;
    struct shape *shape = NULL;
    if (point_count && file->kind == &keypoints_kind) {
        if (!(shape =
                  box_thread_keep_keypoints(file->thread, file->side, line->numbers + BOX_NUMBERS,
                                            point_count, line->point_size))) {
            return FAIL_MEMORY(error);
        }
        shape->has_box = true;
        point_count = shape->count;
        box.ignored = point_count == 0;
    }
    seen->point_count = MAX(seen->point_count, point_count);
    return label_file_add(file, number, label, &box, shape, error);
}

static bool parse(void *data, struct label_file *file, struct error *error)
{
    const struct box_request *request = data;
    bool is_stated = config_get(request->options, &format_option)->given;
    if (!is_stated && dota_recognises_file(file)) {
        return dota_parse(NULL, file, error);
    }

    struct lines lines = lines_of(file->content, 1);
    while (lines_next(&lines)) {
        struct yolo_line line;
        if (!read_line(request, file, &lines, &line, error)) {
            if (!is_stated) {
                error_prefix(error, "read as YOLO, since \"format\" does not say \"voc\"");
            }
            return false;
        }
        if (!add_line(file, lines.line, &line, error)) {
            return false;
        }
    }
    return true;
}

static bool read_yolo(const struct context *context, struct source *source, void *data,
                      struct error *error)
{
    static const struct label_syntax syntax = {".txt", parse, .omits_backgrounds = true};
    struct box_request *request = data;
    if (!label_files_read(context, source, request, &syntax, request, error)) {
        return false;
    }
    bool has_yolo = false, has_dota = false;
    for (size_t i = 0; i < context_thread_count(context); i++) {
        has_yolo |= request->threads[i].seen.normalized;
        has_dota |= request->threads[i].seen.has_named_labels;
    }
    request->traits.normalized = !has_dota;
    return !(has_yolo && has_dota) ||
           FAIL(error, "%s: some files are YOLO's and others are DOTA's", source_name(source));
}

/* YOLO text files, one for each image. */
const struct format yolo_format = {
    .name = "yolo",
    .kind = DATA_BOXES,
    .recognises = recognises,
    .read = read_yolo,
};
