/* Finds known keys in a run of similar objects. It remembers the bytes that led from one value to
 * the next in the last object, blanks included, so that most keys cost one comparison.
 *
 *     if (!fields_enter(&fields, cursor)) ...
 *     while (fields_next(&fields, cursor, &field)) { read or skip exactly one value }
 *     return !cursor->failed;
 */
#pragma once

#include "core/base/intern.h"
#include "core/input/json_cursor.h"

enum {
    FIELD_STEP_BYTES = 32,
    FIELD_STEP_LIMIT = 24
};

#define FIELD_UNKNOWN SIZE_MAX
#define FIELD_CLOSING_BRACE (SIZE_MAX - 1)

struct field_step {
    uint64_t bytes[FIELD_STEP_BYTES / 8];
    uint64_t mask[FIELD_STEP_BYTES / 8];
    size_t size; /* 0: nothing is remembered */
    size_t field;
};

/* Start with `{.names = names, .count = count}`, or with `{.index = index}` for many names. One
 * thread uses it at a time. */
struct json_fields {
    const struct text *names; /* a zeroed name matches no key */
    size_t count;
    const struct intern *index;
    struct text unknown_key; /* the last unknown key that was looked up, rather than remembered */
    size_t next_step;
    struct field_step steps[FIELD_STEP_LIMIT + 1]; /* the last stays empty */
};

static inline bool fields_enter(struct json_fields *fields, struct json_cursor *cursor)
{
    fields->next_step = 0;
    return cursor_enter_object(cursor);
}

bool fields_learn_next(struct json_fields *fields, struct json_cursor *cursor, size_t *field);

/* As cursor_next_key(), but gives the key's index in `names`, or FIELD_UNKNOWN. */
static inline bool fields_next(struct json_fields *fields, struct json_cursor *cursor,
                               size_t *field)
{
    const struct field_step *step = &fields->steps[fields->next_step];
    uint64_t differences = step->size == 0;
    for (size_t i = 0; i < COUNT_OF(step->bytes); i++) {
        uint64_t word;
        memcpy(&word, cursor->at + i * sizeof word, sizeof word);
        differences |= (word ^ step->bytes[i]) & step->mask[i];
    }
    if (differences) {
        return fields_learn_next(fields, cursor, field);
    }
    fields->next_step++;
    cursor->at += step->size;
    cursor->just_entered = false;
    *field = step->field;
    return *field != FIELD_CLOSING_BRACE;
}
