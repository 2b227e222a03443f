/* True and predicted boxes with identities, frame by frame. The dataset's units are sequences. */
#pragma once

#include "core/base/context.h"
#include "core/data/dataset.h"
#include "core/data/overlap.h"

/* The classes of MOT16 and later. */
enum track_class {
    TRACK_NO_CLASS,
    TRACK_PEDESTRIAN,
    TRACK_PERSON_ON_VEHICLE,
    TRACK_NON_MOTORISED_VEHICLE = 6,
    TRACK_STATIC_PERSON,
    TRACK_DISTRACTOR,
    TRACK_REFLECTION = 12,
    TRACK_LAST_CLASS
};

struct track_label {
    uint8_t class;   /* an enum track_class */
    bool is_flagged; /* to be scored */
};

enum track_box_number {
    TRACK_LEFT,
    TRACK_TOP,
    TRACK_WIDTH,
    TRACK_HEIGHT,
    TRACK_BOX_NUMBERS
};

enum {
    TRACK_ID_BITS = 54
};

/* One box as its file gives it. */
struct track_row {
    double box[TRACK_BOX_NUMBERS];
    uint64_t frame;
    uint64_t id : TRACK_ID_BITS;
    uint64_t class : 4;
    uint64_t is_flagged : 1;
    uint64_t has_class_layout : 1; /* the row is laid out as in MOT16 and later */
    uint64_t fits_thousandths : 1; /* as track_box_fits_thousandths() says */
};

/* Whether the box can be stored as whole thousandths without changing any number. */
bool track_box_fits_thousandths(const double box[TRACK_BOX_NUMBERS]);

/* One side of a sequence. Boxes are ordered by frame, and within a frame by left edge. */
struct track_boxes {
    size_t count;
    /* Exactly one of these holds the boxes' numbers. Most files have at most three decimals, and
     * thousandths take half the memory. Touching new memory can cost more than all the scoring. */
    const int32_t *thousandths;
    const double *numbers;
    const uint32_t *tracks; /* each box's id, numbered from 0 */
    size_t track_count;

    size_t frame_count; /* of frames that have a box */
    const int64_t *frames;
    const uint32_t *frame_starts; /* one more than there are frames */

    /* Of the truth only. */
    const struct track_label *labels;
    bool has_classes; /* every row has the layout of MOT16 and later */
    uint64_t fingerprint;
};

/* Sorts a file's rows into `boxes`, and overwrites the rows. An id that is repeated within a frame
 * is an error. */
bool track_boxes_build(const struct context *context, struct track_row *rows, size_t count,
                       bool is_truth, struct track_boxes *boxes, struct error *error);

/* The corners of `count` boxes from `first` on. */
void track_boxes_corners(const struct track_boxes *side, size_t first, size_t count,
                         struct corners *corners);

/* The name of a sequence that came as a lone file. */
#define TRACKS_UNNAMED "sequence"

/* One input, with its sequences in the order of their names. */
struct track_set {
    size_t count;
    const struct text *names;
    const struct track_boxes *sequences;
};

/* Both have the same sequences. */
struct tracks {
    const struct track_set *truth;
    struct track_set predictions;
};

/* What a format of tracks is asked to read, and where it puts the result. */
struct tracks_request {
    const struct track_set *truth; /* the sequences to find predictions for; NULL to read truth */
    struct track_set *set;
};
