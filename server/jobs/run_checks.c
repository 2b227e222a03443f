#include "server/jobs/run_checks.h"

#include "core/input/json_cursor.h"

/* Reads the value at the cursor. Its data is NULL unless it is a string. */
static struct text read_string(struct json_cursor *cursor)
{
    struct text string = {0};
    if (cursor_type(cursor) == CURSOR_STRING) {
        cursor_string(cursor, &string);
    } else {
        cursor_skip(cursor);
    }
    return string;
}

/* Reads the object at the cursor, and gives one of its members as read_string() does. */
static struct text read_member(struct json_cursor *cursor, const char *wanted)
{
    struct text value = {0};
    struct text key;
    if (cursor_type(cursor) != CURSOR_OBJECT) {
        cursor_skip(cursor);
        return value;
    }
    cursor_enter_object(cursor);
    while (!cursor->failed && cursor_next_key(cursor, &key)) {
        const struct text string = read_string(cursor);
        value = text_is(key, wanted) ? string : value;
    }
    return value;
}

static bool read_verdicts(struct json_cursor *cursor, struct arena *arena,
                          struct run_checks *checks)
{
    bool *passed = NULL;
    size_t capacity = 0;
    cursor_enter_array(cursor);
    while (!cursor->failed && cursor_next_item(cursor)) {
        if (!ARRAY_RESERVE(arena, passed, capacity, checks->count + 1)) {
            return false;
        }
        passed[checks->count++] = text_is(read_member(cursor, "verdict"), "pass");
    }
    checks->passed = passed;
    return true;
}

static bool copy_string(struct arena *arena, struct text string, const char **copy)
{
    *copy = string.data ? text_copy(arena, string).data : NULL;
    return *copy || !string.data;
}

static bool read_run(struct json_cursor *cursor, struct arena *arena, struct run_checks *checks)
{
    bool has_memory = true;
    struct text key;
    cursor_enter_object(cursor);
    while (has_memory && !cursor->failed && cursor_next_key(cursor, &key)) {
        if (text_is(key, "checks")) {
            has_memory = read_verdicts(cursor, arena, checks);
        } else if (text_is(key, "compared_to")) {
            has_memory = copy_string(arena, read_string(cursor), &checks->compared_run);
        } else if (text_is(key, "request")) {
            const char *ref;
            has_memory = copy_string(arena, read_member(cursor, "compare_to"), &ref);
            if (ref && text_starts_with(text_of(ref), "alias:")) {
                checks->compared_alias = ref + strlen("alias:");
            }
        } else {
            cursor_skip(cursor);
        }
    }
    return (has_memory || FAIL_MEMORY(cursor->error)) && !cursor->failed;
}

bool run_checks_read(struct arena *arena, struct text document, struct run_checks *checks,
                     struct error *error)
{
    *checks = (struct run_checks){0};
    struct json_cursor cursor = {.arena = arena_scratch(arena)};
    char *padded =
        cursor.arena ? arena_alloc(cursor.arena, document.size + 1 + STREAM_PADDING, 1) : NULL;
    if (padded) {
        memcpy(padded, document.data, document.size);
        cursor_start(&cursor, (struct text){padded, document.size}, (struct position){1, 1}, error);
    }
    const bool ok = padded ? read_run(&cursor, arena, checks) : FAIL_MEMORY(error);
    arena_destroy(cursor.arena);
    return ok;
}
