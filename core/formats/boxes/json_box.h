/* A box as a JSON object: a COCO annotation or result, or an item of a per-image row's list. */
#pragma once

#include "core/formats/boxes/collector.h"
#include "core/input/json_fields.h"

enum json_box_field {
    FIELD_LABEL,
    FIELD_BBOX,
    FIELD_SCORE,
    FIELD_IMAGE_ID,
    FIELD_ID,
    FIELD_AREA,
    FIELD_CROWD,
    FIELD_DIFFICULT,
    FIELD_TRUE_SCORE,
    FIELD_ATTRIBUTES,
    FIELD_SEGMENTATION,
    FIELD_KEYPOINTS,
    FIELD_POLY,
    FIELD_LABELLED_POINTS,
    FIELD_COUNT
};

enum {
    EXTRA_NUMBER = 4, /* after the bbox: a detection's score, or an object's area */
    NUMBER_COUNT,
    PENDING_LIMIT = 32
};

/* One object's values, of which `seen` has a bit for each field. */
struct json_box {
    const char *start;
    unsigned seen;
    bool crowd, difficult, has_labelled_points;
    double rotation;
    struct shape *shape;
    struct text image_id;
    struct text label;
};

/* Reads one side's boxes on one thread. It must not be moved once it is started. */
struct json_box_reader {
    struct box_thread *thread;
    const struct shape_kind *kind;
    size_t shape_field; /* which holds that kind of shape; FIELD_COUNT for none */
    enum box_side side;
    int format;           /* a box_format, or -1 if nobody stated one */
    struct text image_id; /* a row sets it for its boxes; COCO's have their own */
    struct text id;       /* the last box's own; the data is NULL if it had none */
    struct text names[FIELD_COUNT];
    struct json_fields fields;

    /* Boxes wait here with their numbers as written, since many are converted faster than few. */
    struct json_box pending[PENDING_LIMIT];
    struct text numbers[PENDING_LIMIT * NUMBER_COUNT];
    size_t pending_count;
};

void json_box_start(struct json_box_reader *reader, struct box_thread *thread,
                    const struct shape_kind *kind, enum box_side side, bool is_coco, int format);

/* Reads the object at the cursor. Its box reaches the thread by json_box_flush() at the latest,
 * which must be called before the cursor starts on another text. */
bool json_box_read(struct json_box_reader *reader, struct json_cursor *cursor);
bool json_box_flush(struct json_box_reader *reader, struct json_cursor *cursor);

/* A string, or a number as it is written. `is_text` is set for a string and otherwise left. */
bool json_box_id(struct json_cursor *cursor, const char *field, struct text *id, bool *is_text);

/* "7.0" becomes "7": ids come out of arrays of floats that way. */
struct text json_box_whole_number(struct text number);
