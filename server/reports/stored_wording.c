#include "server/reports/stored_wording.h"

#include "core/base/json_writer.h"
#include "core/job/verdict/wording.h"
#include "server/reports/run_excerpt.h"

/* False also if the text cannot be read for lack of memory, which then fails the buffer. */
static bool lacks_headline(struct json_cursor cursor, struct buffer *run_json)
{
    cursor_enter_object(&cursor);
    for (struct text key; !cursor.failed && cursor_next_key(&cursor, &key); cursor_skip(&cursor)) {
        if (text_is(key, "headline")) {
            return false;
        }
    }
    run_json->failed |= cursor.failed;
    return !cursor.failed;
}

static void add_member(struct buffer *out, const json_t *object, const char *key)
{
    json_add_text(out, key, json_text(json_object_get(object, key)));
}

static void copy_checks(struct buffer *out, struct json_cursor *cursor, const json_t *worded)
{
    json_begin_array(out, NULL);
    cursor_enter_array(cursor);
    struct text check;
    for (size_t i = 0; cursor_next_item(cursor) && cursor_raw(cursor, &check); i++) {
        json_begin_object(out, NULL);
        json_add_members(out, check);
        add_member(out, json_array_get(worded, i), "subject");
        add_member(out, json_array_get(worded, i), "criterion");
        json_end_object(out);
    }
    json_end_array(out);
}

static void copy_run(struct buffer *out, struct json_cursor *cursor, const json_t *worded)
{
    json_begin_object(out, NULL);
    cursor_enter_object(cursor);
    for (struct text key, value; !cursor->failed && cursor_next_key(cursor, &key);) {
        json_add_key(out, key);
        if (text_is(key, "checks")) {
            copy_checks(out, cursor, json_object_get(worded, "checks"));
        } else if (cursor_raw(cursor, &value)) {
            json_add_raw(out, NULL, value);
        }
    }
    add_member(out, worded, "headline");
    json_end_object(out);
    out->failed |= cursor->failed;
}

void stored_wording_add(struct buffer *run_json)
{
    struct arena *arena = run_json->arena;
    struct error error;
    struct json_cursor cursor;
    if (!run_cursor_start(&cursor, run_json, &error) || !lacks_headline(cursor, run_json)) {
        return;
    }
    struct buffer out = {.arena = arena};
    json_t *worded = run_excerpt(arena, run_json);
    if (worded && run_add_wording(arena, worded) && run_cursor_start(&cursor, run_json, &error)) {
        copy_run(&out, &cursor, worded);
        arena_release(arena, run_json->data, run_json->capacity);
        *run_json = out;
    } else {
        run_json->failed = true;
    }
}
