/* DOTA text, in pixels. An image's file has `x1 y1 ... x4 y4 name [difficult]`, or a score in place
 * of `difficult`. The DOTA kit's results are a file Task1_NAME.txt for each class, which has
 * `image score x1 y1 ... x4 y4`. */
#include "core/formats/boxes/dota.h"

#include <inttypes.h>

#include "core/base/number.h"

enum {
    CORNERS = 4,
    CORNER_NUMBERS = 2 * CORNERS
};

static const char results_prefix[] = "Task1_";

static bool is_results_file(const struct label_file *file)
{
    return file->side == SIDE_DETECTIONS && text_starts_with(file->image.id, results_prefix);
}

static bool is_header(const struct lines *lines)
{
    struct text line = lines_text(lines);
    return text_starts_with(line, "imagesource:") || text_starts_with(line, "gsd:");
}

/* False unless the next fields are that many numbers. */
static bool take_numbers(struct lines *lines, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct text field = lines_field(lines);
        if (!number_parse(field.data, field.size, &numbers[i])) {
            return false;
        }
    }
    return true;
}

bool dota_recognises_file(const struct label_file *file)
{
    struct lines lines = lines_of(file->content, 1);
    double numbers[CORNER_NUMBERS];
    return is_results_file(file) ||
           (lines_next(&lines) &&
            (is_header(&lines) || (take_numbers(&lines, numbers, CORNER_NUMBERS) &&
                                   lines_has_field(&lines) && !take_numbers(&lines, numbers, 1))));
}

static bool read_result(struct lines *lines, struct label_file *file, struct box *box,
                        double *corners)
{
    file->image.id = lines_field(lines);
    return take_numbers(lines, &box->score, 1) && take_numbers(lines, corners, CORNER_NUMBERS);
}

static bool read_label(struct lines *lines, enum box_side side, struct text *name, struct box *box,
                       double *corners)
{
    if (!take_numbers(lines, corners, CORNER_NUMBERS)) {
        return false;
    }
    *name = lines_field(lines);
    if (side == SIDE_DETECTIONS) {
        return take_numbers(lines, &box->score, 1);
    }
    double difficult = 0;
    bool read = !lines_has_field(lines) || take_numbers(lines, &difficult, 1);
    box->difficult = difficult != 0;
    return read && difficult == trunc(difficult);
}

bool dota_parse(void *data, struct label_file *file, struct error *error)
{
    (void)data;
    struct text name = file->image.id;
    file->is_for_class = is_results_file(file);
    if (file->is_for_class) {
        name = text_between(name.data + strlen(results_prefix), name.data + name.size);
    }
    file->thread->seen.has_named_labels = true;
    for (struct lines lines = lines_of(file->content, 1); lines_next(&lines);) {
        if (is_header(&lines)) {
            continue;
        }
        struct box box = {0};
        double corners[CORNER_NUMBERS];
        bool read = file->is_for_class ? read_result(&lines, file, &box, corners)
                                       : read_label(&lines, file->side, &name, &box, corners);
        if (!read || lines_has_field(&lines)) {
            struct text found = lines_text(&lines);
            return FAIL(error, "line %" PRIu64 ": expected DOTA's \"%s\", found \"%.*s\"",
                        lines.line,
                        file->is_for_class           ? "image score x1 y1 ... x4 y4"
                        : file->side == SIDE_OBJECTS ? "x1 y1 ... x4 y4 name difficult"
                                                     : "x1 y1 ... x4 y4 name score",
                        TEXT_ARGS(found));
        }
        if (!label_file_add_polygon(file, lines.line, name, &box, corners, CORNERS, error)) {
            return false;
        }
    }
    return true;
}

static bool recognises(const struct source_probe *probe, bool stated)
{
    return stated && (label_files_present(probe, ".txt") || label_files_possible(probe));
}

static bool read_dota(const struct context *context, struct source *source, void *data,
                      struct error *error)
{
    static const struct label_syntax syntax = {.extension = ".txt", .parse = dota_parse};
    return label_files_read(context, source, data, &syntax, NULL, error);
}

/* DOTA text files. */
const struct format dota_format = {
    .name = "dota",
    .kind = DATA_BOXES,
    .recognises = recognises,
    .read = read_dota,
};
