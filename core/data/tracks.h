/* True and predicted boxes with identities, frame by frame. The dataset's units are sequences. */
#pragma once

#include "core/base/work.h"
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

/* One box as its file gives it. */
struct track_row {
    struct corners box;
    uint64_t frame;
    uint64_t id;
    struct track_label label;
    bool has_class_layout; /* the row is laid out as in MOT16 and later */
};

/* One side of a sequence. Boxes are ordered by frame, and within a frame by left edge. */
struct track_boxes {
    size_t count;
    const struct corners *boxes;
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

/* Orders a file's rows, which it spoils, into the work's arena. An id may occur once in a frame. */
bool track_boxes_arrange(const struct work *work, struct track_row *rows, size_t count,
                         bool is_truth, struct track_boxes *arranged, struct error *error);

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

/* A format's `reading`. */
struct tracks_reading {
    const struct track_set *truth; /* the sequences to find predictions for; NULL to read truth */
    struct track_set *set;
};
