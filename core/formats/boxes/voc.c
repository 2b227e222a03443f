/* Pascal VOC as text: `name x1 y1 x2 y2 [difficult]`, or a prediction's `name score x1 y1 x2 y2`.
 * Names may hold spaces, so a line is read from the right. */
#include <inttypes.h>

#include "core/base/number.h"
#include "core/formats/boxes/label_files.h"

enum {
    CORNER_COUNT = 4
};

static bool recognises(const struct source_probe *probe, bool stated)
{
    return stated && (label_files_present(probe, ".txt") ? !label_files_present(probe, ".xml")
                                                         : label_files_possible(probe));
}

static bool is_gap(char byte)
{
    return byte == ' ' || byte == '\t' || byte == ',' || byte == ';';
}

static void drop_gap(struct text *line)
{
    while (line->size > 0 && is_gap(line->data[line->size - 1])) {
        line->size--;
    }
}

/* Takes the last word off a line that does not end in a gap. */
static struct text take_word(struct text *line)
{
    const char *end = line->data + line->size;
    while (line->size > 0 && !is_gap(line->data[line->size - 1])) {
        line->size--;
    }
    struct text word = text_between(line->data + line->size, end);
    drop_gap(line);
    return word;
}

/* True if there are that many numbers, and a name before them. */
static bool take_numbers(struct text *line, double *numbers, size_t count)
{
    while (count-- > 0) {
        struct text word = take_word(line);
        if (!number_parse(word.data, word.size, &numbers[count])) {
            return false;
        }
    }
    return line->size > 0;
}

/* The mark is the word itself, or a fifth number that is 0 or 1. */
static bool take_difficult(struct text *line)
{
    struct text rest = *line;
    struct text word = take_word(&rest);
    struct text name = rest;
    double corners[CORNER_COUNT];
    bool is_flag =
        (text_is(word, "0") || text_is(word, "1")) && take_numbers(&name, corners, CORNER_COUNT);
    if (!is_flag && !text_equal_any_case(word, TEXT("difficult"))) {
        return false;
    }
    *line = rest;
    return !text_is(word, "0");
}

/* A name may end in a number, as "class 7" does, but not in a score or in further columns. */
static bool ends_in_columns(struct text name)
{
    double last, before;
    return take_numbers(&name, &last, 1) &&
           ((last > 0 && last < 1) || take_numbers(&name, &before, 1));
}

static bool parse_line(struct label_file *file, const struct lines *lines, struct error *error)
{
    bool is_truth = file->side == SIDE_OBJECTS;
    struct text line = lines_text(lines);
    drop_gap(&line);
    struct box box = {.difficult = is_truth && take_difficult(&line)};
    double numbers[1 + CORNER_COUNT] = {0};
    if (!take_numbers(&line, numbers + is_truth, COUNT_OF(numbers) - is_truth) ||
        ends_in_columns(line)) {
        struct text found = lines_text(lines);
        return FAIL(error, "line %" PRIu64 ": expected \"%s\" with finite numbers, found \"%.*s\"",
                    lines->line,
                    is_truth ? "name x1 y1 x2 y2 [difficult]" : "name score x1 y1 x2 y2",
                    TEXT_ARGS(found));
    }
    box.score = numbers[0];
    box_place(&box, numbers + 1, BOX_XYXY);
    return label_file_add(file, lines->line, line, &box, NULL, error);
}

static bool parse(void *data, struct label_file *file, struct error *error)
{
    (void)data;
    struct lines lines = lines_of(file->content, 1);
    while (lines_next(&lines)) {
        if (!parse_line(file, &lines, error)) {
            return false;
        }
    }
    return true;
}

static bool read_voc(const struct context *context, struct source *source, void *data,
                     struct error *error)
{
    static const struct label_syntax syntax = {.extension = ".txt", .parse = parse};
    struct box_request *request = data;
    request->traits.has_named_labels = true;
    return label_files_read(context, source, request, &syntax, NULL, error);
}

/* Pascal VOC text files, one for each image. */
const struct format voc_format = {
    .name = "voc",
    .kind = DATA_BOXES,
    .recognises = recognises,
    .read = read_voc,
};
