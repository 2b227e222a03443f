/* Parses one annotation or result of JSON into a box. */
#include "core/formats/boxes/json_box.h"

#include <math.h>
#include <stdio.h>

#include "core/base/number.h"
#include "core/formats/boxes/json_shapes.h"

void json_box_start(struct json_box_reader *reader, struct box_thread *thread,
                    const struct shape_kind *kind, enum box_side side, bool is_coco, int format)
{
    *reader =
        (struct json_box_reader){.thread = thread, .kind = kind, .side = side, .format = format};
    struct text *names = reader->names;
    names[FIELD_LABEL] = is_coco ? TEXT("category_id") : TEXT("class");
    names[FIELD_BBOX] = TEXT("bbox");
    names[FIELD_ATTRIBUTES] = TEXT("attributes");
    names[FIELD_SEGMENTATION] = TEXT("segmentation");
    names[FIELD_KEYPOINTS] = TEXT("keypoints");
    names[FIELD_POLY] = TEXT("poly");
    if (is_coco) {
        names[FIELD_IMAGE_ID] = TEXT("image_id");
    }
    if (side == SIDE_DETECTIONS) {
        names[FIELD_SCORE] = TEXT("score");
    } else {
        names[FIELD_ID] = TEXT("id");
        names[FIELD_TRUE_SCORE] = TEXT("score");
        names[FIELD_AREA] = TEXT("area");
        names[FIELD_CROWD] = TEXT("iscrowd");
        names[FIELD_DIFFICULT] = TEXT("difficult");
    }
    if (kind == &keypoints_kind && side == SIDE_OBJECTS) {
        names[FIELD_LABELLED_POINTS] = TEXT("num_keypoints");
    }
    while (reader->shape_field < FIELD_COUNT &&
           !(kind && text_is(names[reader->shape_field], kind->field))) {
        reader->shape_field++;
    }
    for (size_t field = 0; field <= FIELD_IMAGE_ID; field++) {
        reader->required |= (unsigned)(names[field].data != NULL) << field;
    }
    reader->fields.names = names;
    reader->fields.count = FIELD_COUNT;
}

static bool refuse_value(struct json_cursor *cursor, const char *expected, const char *field)
{
    char what[80];
    snprintf(what, sizeof what, "%s for \"%s\"", expected, field);
    return cursor_expected(cursor, what);
}

struct text json_box_whole_number(struct text number)
{
    if (number.size <= 2 || memcmp(number.data + number.size - 2, ".0", 2) != 0) {
        return number;
    }
    struct text whole = {number.data, number.size - 2};
    return box_id_is_integer(whole) ? whole : number;
}

bool json_box_id(struct json_cursor *cursor, const char *field, struct text *id, bool *is_text)
{
    char first = cursor_peek(cursor);
    if (first == '"') {
        *is_text = true;
        return cursor_string(cursor, id);
    }
    if (first > '9' || !cursor_number_text(cursor, id)) {
        return refuse_value(cursor, "an integer or a string", field);
    }
    *id = json_box_whole_number(*id);
    return true;
}

bool json_box_number(struct json_cursor *cursor, const char *field, double *number)
{
    bool is_quoted = cursor_peek(cursor) == '"';
    const char *start = cursor->at;
    struct text text;
    if (is_quoted ? cursor_string(cursor, &text) && number_parse(text.data, text.size, number)
                  : cursor_number(cursor, number) && isfinite(*number)) {
        return true;
    }
    cursor->at = start;
    return refuse_value(cursor, "a finite number", field);
}

static bool read_bbox(struct json_cursor *cursor, double numbers[4])
{
    const char *start = cursor->at;
    if (!cursor_enter(cursor, '[', "a list of four numbers for \"bbox\"")) {
        return false;
    }
    size_t count = cursor_number_items(cursor, numbers, 4);
    while (count < 4 && cursor_next_item(cursor)) {
        if (!json_box_number(cursor, "bbox", &numbers[count++])) {
            return false;
        }
    }
    bool has_four = count == 4 && !cursor_next_item(cursor);
    return !cursor->failed &&
           (has_four || cursor_fail_at(cursor, start, "\"bbox\" must have exactly four numbers"));
}

/* Results with a shape may have a `bbox` of null or [] in place of none. */
static bool skip_empty_bbox(struct json_cursor *cursor, struct json_box *record)
{
    char first = cursor_peek(cursor);
    if (first != 'n' && (first != '[' || *cursor_blanks_end(cursor->at + 1) != ']')) {
        return false;
    }
    record->seen &= ~(1U << FIELD_BBOX);
    cursor_skip(cursor);
    return true;
}

static bool read_flag(struct json_cursor *cursor, const char *field, bool *flag)
{
    if (cursor_type(cursor) == CURSOR_BOOLEAN) {
        return cursor_boolean(cursor, flag);
    }
    double number = 0;
    const char *start = cursor->at;
    if (!json_box_number(cursor, field, &number)) {
        cursor->at = start;
        return refuse_value(cursor, "0, 1, true or false", field);
    }
    *flag = number != 0;
    return true;
}

/* CVAT gives a turned box as the upright one and `attributes.rotation`, in degrees clockwise. */
static bool read_rotation(struct json_cursor *cursor, double *rotation)
{
    if (cursor_peek(cursor) != '{') {
        return cursor_skip(cursor);
    }
    bool read = cursor_enter_object(cursor);
    for (struct text key; read && cursor_next_key(cursor, &key);) {
        read = text_is(key, "rotation") && cursor_peek(cursor) != 'n'
                   ? json_box_number(cursor, "rotation", rotation)
                   : cursor_skip(cursor);
    }
    return !cursor->failed;
}

/* Skips a shape that this job does not score, and records that there was one. */
static bool skip_shape(const struct json_box_reader *reader, struct json_cursor *cursor,
                       size_t field, struct json_box *record)
{
    struct box_traits *seen = &reader->thread->seen;
    struct text raw;
    if (!cursor_raw(cursor, &raw)) {
        return false;
    }
    if (field == FIELD_SEGMENTATION) {
        record->has_skipped_mask =
            cursor_blanks_end(raw.data + 1)[0] != ']' && raw.size > sizeof "[[]]";
        seen->polygon_count += record->has_skipped_mask;
    } else if (field == FIELD_POLY) {
        seen->quad_count++;
    } else if (seen->point_count == 0 && !reader->kind) {
        size_t numbers = 1;
        for (size_t i = 0; i < raw.size; i++) {
            numbers += raw.data[i] == ',';
        }
        seen->point_count = numbers / 3;
    }
    return true;
}

static bool read_field(struct json_box_reader *reader, struct json_cursor *cursor, size_t field,
                       struct json_box *record)
{
    bool is_text = false;
    if (field == FIELD_UNKNOWN || (field >= FIELD_ID && cursor_peek(cursor) == 'n')) {
        return cursor_skip(cursor);
    }
    const char *name = reader->names[field].data;
    record->seen |= 1U << field;
    switch (field) {
    case FIELD_LABEL:
        return json_box_id(cursor, name, &record->label, &reader->thread->seen.has_named_labels);
    case FIELD_BBOX:
        return reader->kind && skip_empty_bbox(cursor, record) ? !cursor->failed
                                                               : read_bbox(cursor, record->bbox);
    case FIELD_SCORE:
    case FIELD_AREA:
        return json_box_number(cursor, name, &record->score_or_area);
    case FIELD_IMAGE_ID:
        return json_box_id(cursor, name, &record->image_id, &is_text);
    case FIELD_ID:
        return cursor_raw(cursor, &reader->id);
    case FIELD_TRUE_SCORE:
        reader->thread->seen.objects_have_scores = true;
        return cursor_skip(cursor);
    case FIELD_ATTRIBUTES:
        return read_rotation(cursor, &record->rotation);
    case FIELD_SEGMENTATION:
    case FIELD_KEYPOINTS:
    case FIELD_POLY:
        return field == reader->shape_field ? json_shape_read(reader->thread, reader->kind,
                                                              reader->side, cursor, &record->shape)
                                            : skip_shape(reader, cursor, field, record);
    case FIELD_LABELLED_POINTS:
        return read_flag(cursor, name, &record->has_labelled_points);
    case FIELD_CROWD:
        return read_flag(cursor, name, &record->crowd);
    default:
        return read_flag(cursor, name, &record->difficult);
    }
}

static bool has_field(const struct json_box *record, size_t field)
{
    return record->seen >> field & 1;
}

static bool refuse_without(const struct json_box_reader *reader, const struct json_box *record,
                           size_t field, struct error *error)
{
    const char *hint = "";
    if (field == FIELD_SCORE) {
        hint = "; is this the truth rather than predictions?";
    } else if (field == reader->shape_field) {
        hint = "; use the object_detection metrics to score boxes";
    } else if (field == FIELD_BBOX && !reader->kind && record->seen >> FIELD_SEGMENTATION) {
        hint = "; the instance_segmentation, keypoints and oriented_detection metrics score other "
               "shapes";
    }
    return FAIL(error, "this %s has no \"%s\"%s",
                reader->side == SIDE_OBJECTS ? "object" : "detection", reader->names[field].data,
                hint);
}

static bool check_fields(const struct json_box_reader *reader, const struct json_box *record,
                         struct error *error)
{
    if (!reader->kind && (record->seen & reader->required) == reader->required) {
        return true;
    }
    /* The bbox of a polygon is the box around it, and not a turned one. */
    bool may_be_rotated = reader->kind == &quad_kind && has_field(record, FIELD_BBOX) &&
                          (!record->has_skipped_mask || record->rotation != 0);
    if (reader->kind && !record->shape && !may_be_rotated) {
        return refuse_without(reader, record, reader->shape_field, error);
    }
    /* The box of an object with keypoints excuses detections, and may be all that gives its area.
     */
    bool needs_box =
        !record->shape || (reader->kind == &keypoints_kind && reader->side == SIDE_OBJECTS);
    for (size_t field = 0; field <= FIELD_IMAGE_ID; field++) {
        if (reader->required >> field & 1 && !has_field(record, field) &&
            (field != FIELD_BBOX || needs_box)) {
            return refuse_without(reader, record, field, error);
        }
    }
    return true;
}

/* Completes the record's shape and its box from each other. NULL when memory is short. */
static struct shape *finish_shape(const struct json_box_reader *reader,
                                  const struct json_box *record, struct box *box)
{
    struct box_traits *seen = &reader->thread->seen;
    struct shape *shape = record->shape
                              ? record->shape
                              : json_shape_of_rotation(reader->thread, box, record->rotation);
    if (!shape) {
        return NULL;
    }
    shape->has_area = has_field(record, FIELD_AREA);
    shape->has_box = has_field(record, FIELD_BBOX) && reader->kind != &quad_kind;
    if (!shape->has_box) {
        box_place_at(box, shape->bounds);
    }
    if (reader->kind == &keypoints_kind) {
        seen->point_count = MAX(seen->point_count, shape->count);
        box->ignored = reader->side == SIDE_OBJECTS &&
                       (has_field(record, FIELD_LABELLED_POINTS) ? !record->has_labelled_points
                                                                 : shape->count == 0);
    } else if (reader->kind == &quad_kind) {
        seen->quad_count += record->shape || has_field(record, FIELD_ATTRIBUTES);
    }
    return shape;
}

static bool add_record(struct json_box_reader *reader, const struct json_box *record,
                       struct error *error)
{
    struct box_traits *seen = &reader->thread->seen;
    struct box box = {.crowd = record->crowd, .difficult = record->difficult};
    box_place(&box, record->bbox, reader->format < 0 ? BOX_XYWH : (enum box_format)reader->format);
    struct shape *shape = NULL;
    if (!reader->kind) {
        seen->rotated_count += record->rotation != 0 && fmod(record->rotation, 180) != 0;
    } else if (!(shape = finish_shape(reader, record, &box))) {
        return FAIL_MEMORY(error);
    }
    seen->format_unknown |= reader->format < 0 && (!record->shape || record->shape->has_box);
    if (reader->side == SIDE_DETECTIONS) {
        box.score = record->score_or_area;
    } else {
        box.area = has_field(record, FIELD_AREA) ? record->score_or_area : box_area(&box);
        if (box.area < 0 && box.width >= 0 && box.height >= 0) {
            return FAIL(error, "this object has a negative \"area\"");
        }
    }
    return box_thread_add(reader->thread, reader->side, record->image_id, record->label, &box,
                          shape, error);
}

bool json_box_read(struct json_box_reader *reader, struct json_cursor *cursor)
{
    if (!fields_enter(&reader->fields, cursor)) {
        return false;
    }
    const char *start = cursor->at - 1;
    /* Zeroing all of it would take a noticeable share of the time to read a box. */
    struct json_box record;
    memset(&record, 0, offsetof(struct json_box, image_id));
    record.image_id = reader->image_id;
    reader->id = (struct text){0};
    size_t field;
    while (fields_next(&reader->fields, cursor, &field)) {
        if (!read_field(reader, cursor, field, &record)) {
            return false;
        }
    }
    return !cursor->failed && ((check_fields(reader, &record, cursor->error) &&
                                add_record(reader, &record, cursor->error)) ||
                               cursor_blame(cursor, start));
}
