#include "core/input/json_fields.h"

static size_t find_name(const struct json_fields *fields, struct text key)
{
    if (fields->index) {
        uint32_t index = intern_find(fields->index, key);
        return index == INTERN_NONE ? FIELD_UNKNOWN : index;
    }
    for (size_t i = 0; i < fields->count; i++) {
        if (fields->names[i].data && text_equal(fields->names[i], key)) {
            return i;
        }
    }
    return FIELD_UNKNOWN;
}

static void remember(struct field_step *step, struct text bytes, size_t field)
{
    *step = (struct field_step){.field = field};
    if (bytes.size <= FIELD_STEP_BYTES) {
        step->size = bytes.size;
        memcpy(step->bytes, bytes.data, bytes.size);
        memset(step->mask, 0xff, bytes.size);
    }
}

bool fields_learn_next(struct json_fields *fields, struct json_cursor *cursor, size_t *field)
{
    const char *start = cursor->at;
    struct text key;
    bool has_key = cursor_next_key(cursor, &key);
    if (cursor->failed) {
        return false;
    }
    *field = FIELD_CLOSING_BRACE;
    if (has_key) {
        *field = find_name(fields, key);
        if (*field == FIELD_UNKNOWN) {
            fields->unknown_key = key;
        }
        cursor_peek(cursor);
    }
    if (fields->next_step < FIELD_STEP_LIMIT) {
        remember(&fields->steps[fields->next_step++], text_between(start, cursor->at), *field);
    }
    return has_key;
}
