#include "core/formats/boxes/unsupported.h"

#include "core/base/number.h"
#include "core/input/lines.h"

#define FAIL_UNSUPPORTED(error, name)                                                              \
    FAIL(error, "this is %s, which is not read; export or convert it to COCO JSON", name)

/* A file is of the first format whose first byte it has, with both its words near the start. */
static const struct {
    char first; /* 0: any but a bracket */
    const char *words[2];
    const char *name;
} signatures[] = {
    {'<', {"<annotations", ""}, "CVAT's XML"},
    {'{', {"\"shapes\"", "\"shape_type\""}, "LabelMe's JSON"},
    {'[', {"\"from_name\"", "\"original_width\""}, "Label Studio's JSON"},
    {'[', {"\"box2d\"", "\"labels\""}, "BDD100K's JSON"},
    {0, {"LabelName", "XMin"}, "Open Images' CSV, with a row for each box"},
    {0, {"xmin", "ymax"}, "a table with a row for each box"},
};

static bool has_word(struct text text, const char *word)
{
    return memmem(text.data, text.size, word, strlen(word));
}

bool unsupported_check_source(const struct source_probe *probe, struct error *error)
{
    struct text head = text_trim(probe->head);
    if (head.size == 0) {
        return true;
    }
    char first = head.data[0];
    if (!strchr("<{[", first)) {
        const char *newline = memchr(head.data, '\n', head.size);
        head = newline ? text_between(head.data, newline) : head;
        first = 0;
    }
    bool is_ours = has_word(head, "image_id") &&
                   (first != 0 || has_word(head, "predictions") || !has_word(head, "xmin"));
    for (size_t i = 0; !is_ours && i < COUNT_OF(signatures); i++) {
        if (signatures[i].first == first && has_word(head, signatures[i].words[0]) &&
            has_word(head, signatures[i].words[1])) {
            return FAIL_UNSUPPORTED(error, signatures[i].name);
        }
    }
    return first != '<' || probe->is_collection ||
           FAIL(error, "this is a single XML file; Pascal VOC's XML is read from a folder or "
                       "archive with one file for each image");
}

bool unsupported_check_label_file(struct text content, struct error *error)
{
    enum {
        KITTI_NUMBERS = 14 /* after the class's name; a prediction adds its score */
    };
    struct lines lines = lines_of(content, 1);
    if (!lines_next(&lines)) {
        return true;
    }
    size_t numbers = 0;
    double value;
    struct text field = lines_field(&lines);
    bool is_named = !number_parse(field.data, field.size, &value);
    while (is_named && lines_has_field(&lines)) {
        field = lines_field(&lines);
        numbers = number_parse(field.data, field.size, &value) ? numbers + 1 : 0;
    }
    return (numbers != KITTI_NUMBERS && numbers != KITTI_NUMBERS + 1) ||
           FAIL_UNSUPPORTED(error, "a KITTI label file");
}
