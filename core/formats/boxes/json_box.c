/* Parses one annotation or result of JSON into a box. */
#include "core/formats/boxes/json_box.h"

#include <math.h>
#include <stdio.h>

#include "core/base/number.h"
#include "core/base/number_batch.h"

void json_box_start(struct json_box_reader *reader, struct box_thread *thread, enum box_side side,
                    bool is_coco, int format)
{
    *reader = (struct json_box_reader){.thread = thread, .side = side, .format = format};
    struct text *names = reader->names;
    names[FIELD_LABEL] = is_coco ? TEXT("category_id") : TEXT("class");
    names[FIELD_BBOX] = TEXT("bbox");
    names[FIELD_ATTRIBUTES] = TEXT("attributes");
    names[FIELD_SEGMENTATION] = TEXT("segmentation");
    names[FIELD_KEYPOINTS] = TEXT("keypoints");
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

/* XML converters leave numbers in quotes. */
static inline bool read_number_text(struct json_cursor *cursor, const char *field,
                                    struct text *text)
{
    if (cursor_peek(cursor) != '"') {
        return cursor_number_text(cursor, text) || refuse_value(cursor, "a finite number", field);
    }
    const char *start = cursor->at;
    double number;
    if (cursor_string(cursor, text) && text->data == start + 1 &&
        number_parse(text->data, text->size, &number)) {
        return true;
    }
    cursor->at = start;
    return refuse_value(cursor, "a finite number", field);
}

static bool read_bbox(struct json_cursor *cursor, struct text numbers[4])
{
    const char *start = cursor->at;
    if (!cursor_enter(cursor, '[', "a list of four numbers for \"bbox\"")) {
        return false;
    }
    size_t count = cursor_number_items(cursor, numbers, 4);
    while (count < 4 && cursor_next_item(cursor)) {
        if (!read_number_text(cursor, "bbox", &numbers[count++])) {
            return false;
        }
    }
    bool has_four = count == 4 && !cursor_next_item(cursor);
    return !cursor->failed &&
           (has_four || cursor_fail_at(cursor, start, "\"bbox\" must have exactly four numbers"));
}

static bool read_flag(struct json_cursor *cursor, const char *field, bool *flag)
{
    if (cursor_type(cursor) == CURSOR_BOOLEAN) {
        return cursor_boolean(cursor, flag);
    }
    struct text text;
    double number;
    const char *start = cursor->at;
    if (!read_number_text(cursor, field, &text) || !number_parse(text.data, text.size, &number)) {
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
    for (struct text key, text; read && cursor_next_key(cursor, &key);) {
        if (!text_is(key, "rotation") || cursor_type(cursor) != CURSOR_NUMBER) {
            read = cursor_skip(cursor);
        } else {
            read = cursor_number_text(cursor, &text) &&
                   (number_parse(text.data, text.size, rotation) ||
                    cursor_fail_at(cursor, text.data, "\"rotation\" must be a finite number"));
        }
    }
    return !cursor->failed;
}

/* Skips a shape that this job does not score, and records that there was one. */
static bool skip_shape(struct box_traits *seen, struct json_cursor *cursor, size_t field)
{
    struct text raw;
    if (!cursor_raw(cursor, &raw)) {
        return false;
    }
    if (field == FIELD_SEGMENTATION) {
        seen->polygon_count += raw.size > sizeof "[[]]";
    } else if (seen->point_count == 0) {
        size_t numbers = 1;
        for (size_t i = 0; i < raw.size; i++) {
            numbers += raw.data[i] == ',';
        }
        seen->point_count = numbers / 3;
    }
    return true;
}

static bool read_field(struct json_box_reader *reader, struct json_cursor *cursor, size_t field,
                       struct json_box *record, struct text *numbers)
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
        return read_bbox(cursor, numbers);
    case FIELD_SCORE:
    case FIELD_AREA:
        return read_number_text(cursor, name, &numbers[EXTRA_NUMBER]);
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
        return skip_shape(&reader->thread->seen, cursor, field);
    case FIELD_CROWD:
        return read_flag(cursor, name, &record->crowd);
    default:
        return read_flag(cursor, name, &record->difficult);
    }
}

static bool check_fields(const struct json_box_reader *reader, const struct json_box *record,
                         struct error *error)
{
    for (size_t field = 0; field <= FIELD_IMAGE_ID; field++) {
        if (reader->names[field].data && !(record->seen >> field & 1)) {
            return FAIL(error, "this %s has no \"%s\"%s",
                        reader->side == SIDE_OBJECTS ? "object" : "detection",
                        reader->names[field].data,
                        field == FIELD_SCORE ? "; is this the truth rather than predictions?" : "");
        }
    }
    return true;
}

static bool check_finite(const struct json_box_reader *reader, struct json_cursor *cursor,
                         const struct text *texts, const double *numbers)
{
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        if (!isfinite(numbers[i])) {
            const char *extra = reader->side == SIDE_OBJECTS ? "area" : "score";
            cursor->at = texts[i].data;
            return refuse_value(cursor, "a finite number", i == EXTRA_NUMBER ? extra : "bbox");
        }
    }
    return true;
}

static bool add_record(struct json_box_reader *reader, const struct json_box *record,
                       const double *numbers, struct error *error)
{
    struct box box = {.crowd = record->crowd, .difficult = record->difficult};
    box_place(&box, numbers, reader->format < 0 ? BOX_XYWH : (enum box_format)reader->format);
    reader->thread->seen.format_unknown |= reader->format < 0;
    reader->thread->seen.rotated_count += record->rotation != 0 && fmod(record->rotation, 180) != 0;
    if (reader->side == SIDE_DETECTIONS) {
        box.score = numbers[EXTRA_NUMBER];
    } else {
        box.area = record->seen >> FIELD_AREA & 1 ? numbers[EXTRA_NUMBER] : box_area(&box);
        if (box.area < 0 && box.width >= 0 && box.height >= 0) {
            return FAIL(error, "this object has a negative \"area\"");
        }
    }
    return box_thread_add(reader->thread, reader->side, record->image_id, record->label, &box,
                          error);
}

bool json_box_flush(struct json_box_reader *reader, struct json_cursor *cursor)
{
    double numbers[COUNT_OF(reader->numbers)];
    size_t count = reader->pending_count;
    reader->pending_count = 0;
    number_batch_scan(reader->numbers, count * NUMBER_COUNT, '.', numbers);
    for (size_t i = 0; i < count; i++) {
        const double *own = &numbers[i * NUMBER_COUNT];
        if (!check_finite(reader, cursor, &reader->numbers[i * NUMBER_COUNT], own)) {
            return false;
        }
        if (!add_record(reader, &reader->pending[i], own, cursor->error)) {
            return cursor_blame(cursor, reader->pending[i].start);
        }
    }
    return true;
}

bool json_box_read(struct json_box_reader *reader, struct json_cursor *cursor)
{
    if (!fields_enter(&reader->fields, cursor)) {
        return false;
    }
    struct json_box *record = &reader->pending[reader->pending_count];
    struct text *numbers = &reader->numbers[reader->pending_count * NUMBER_COUNT];
    *record = (struct json_box){.start = cursor->at - 1, .image_id = reader->image_id};
    numbers[EXTRA_NUMBER] = TEXT("0");
    reader->id = (struct text){0};
    size_t field;
    while (fields_next(&reader->fields, cursor, &field)) {
        if (!read_field(reader, cursor, field, record, numbers)) {
            return false;
        }
    }
    return !cursor->failed &&
           (check_fields(reader, record, cursor->error) || cursor_blame(cursor, record->start)) &&
           (++reader->pending_count < PENDING_LIMIT || json_box_flush(reader, cursor));
}
