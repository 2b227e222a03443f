#include "server/commands/run/local_names.h"

/* Files with the same bytes keep their digest, since either name could be the wrong one. */
bool local_names_add(json_t *names, const char *sent, const char *written)
{
    const char *name = json_object_get(names, sent) ? sent : written;
    return json_object_set_new(names, sent, json_string(name)) == 0;
}

static bool restore_in_message(struct arena *arena, const json_t *names, json_t *message)
{
    struct buffer out = {.arena = arena};
    const char *rest = json_string_value(message);
    for (const char *bracket; (bracket = strstr(rest, "(sha256:"));) {
        struct text ref = {bracket + 1, strcspn(bracket + 1, ")")};
        const char *name = json_string_value(json_object_getn(names, ref.data, ref.size));
        buffer_append(&out, text_between(rest, ref.data));
        buffer_append(&out, name ? text_of(name) : ref);
        rest = ref.data + ref.size;
    }
    if (rest == json_string_value(message)) {
        return true;
    }
    buffer_puts(&out, rest);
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
