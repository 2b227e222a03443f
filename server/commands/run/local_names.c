#include "server/commands/run/local_names.h"

#include "core/base/digest.h"

/* Files with the same bytes keep their digest, since either name could be the wrong one. */
bool local_names_add(json_t *names, const char *sent, const char *written)
{
    const char *name = json_object_get(names, sent) ? sent : written;
    return json_object_set_new(names, sent, json_string(name)) == 0;
}

/* A string that is only a ref is data, such as the run's inputs, and keeps its digest. */
static bool restore_in_message(struct arena *arena, const json_t *names, json_t *message)
{
    const size_t ref_size = strlen("sha256:") + DIGEST_HEX_SIZE - 1;
    const struct text text = json_text(message);
    struct buffer out = {.arena = arena};
    size_t copied = 0;
    for (size_t at = 0; text.size > ref_size && at + ref_size <= text.size; at++) {
        const json_t *name =
            text.data[at] == 's' ? json_object_getn(names, text.data + at, ref_size) : NULL;
        if (name) {
            buffer_append(&out, text_between(text.data + copied, text.data + at));
            buffer_append(&out, json_text(name));
            copied = at + ref_size;
        }
    }
    if (copied == 0) {
        return true;
    }
    buffer_puts(&out, text.data + copied);
    return !out.failed && json_string_set(message, out.data) == 0;
}

static bool restore_in(struct arena *arena, const json_t *names, json_t *value)
{
    bool restored = !json_is_string(value) || restore_in_message(arena, names, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        restored &= restore_in(arena, names, json_array_get(value, i));
    }
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        restored &= restore_in(arena, names, member);
    }
    return restored;
}

json_t *local_names_restore(struct arena *arena, const json_t *names, const json_t *run)
{
    json_t *copy = json_owned_by(arena, json_deep_copy(run));
    return copy && restore_in(arena, names, copy) ? copy : NULL;
}
