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

/* One object's values, of which `seen` has a bit for each field. */
struct json_box {
    unsigned seen;
    double bbox[4];

    bool crowd, difficult, has_labelled_points, has_skipped_mask;
    double rotation;
    struct shape *shape;
    struct text image_id;
    struct text label; /* this and what follows are set only if they were seen */
    double score_or_area;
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
    unsigned required; /* a bit for each field that a box without a shape must have */
    struct json_fields fields;
};

void json_box_start(struct json_box_reader *reader, struct box_thread *thread,
                    const struct shape_kind *kind, enum box_side side, bool is_coco, int format);

/* Reads the object at the cursor, and adds its box to the thread. */
bool json_box_read(struct json_box_reader *reader, struct json_cursor *cursor);

/* A finite number, which may be in quotes, as XML converters leave it. */
bool json_box_number(struct json_cursor *cursor, const char *field, double *number);

/* A string, or a number as it is written. `is_text` is set for a string and otherwise left. */
bool json_box_id(struct json_cursor *cursor, const char *field, struct text *id, bool *is_text);

/* "7.0" becomes "7": ids come out of arrays of floats that way. */
struct text json_box_whole_number(struct text number);
