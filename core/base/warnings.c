#include "core/base/warnings.h"

#include <pthread.h>
#include <stdio.h>

enum {
    LIMIT_FOR_A_CODE = 20
};

static const char *const codes[] = {
#define WARNING(name, code, effect, meaning, remedy) code,
#include "core/base/warnings.def"
#undef WARNING
};

struct warning {
    enum warning_code code;
    const char *message;
};

struct warnings {
    struct arena *arena;
    pthread_mutex_t mutex;
    struct warning *items;
    size_t count;
    size_t capacity;
    bool lost;
};

struct warnings *warnings_create(struct arena *arena)
{
    struct warnings *warnings = ARENA_NEW(arena, struct warnings, 1);
    if (warnings) {
        *warnings = (struct warnings){.arena = arena, .mutex = PTHREAD_MUTEX_INITIALIZER};
    }
    return warnings;
}

static void add_unless_known(struct warnings *warnings, enum warning_code code, const char *message,
                             const char *prefixed)
{
    size_t alike = 0;
    for (size_t i = 0; i < warnings->count; i++) {
        const struct warning *known = &warnings->items[i];
        if (known->code == code) {
            if (strcmp(known->message, message) == 0 || strcmp(known->message, prefixed) == 0) {
                return;
            }
            alike++;
        }
    }
    if (alike > LIMIT_FOR_A_CODE) {
        return;
    }
    const char *kept = alike == LIMIT_FOR_A_CODE
                           ? "there are more warnings of this kind than are shown"
                           : text_copy(warnings->arena, text_of(prefixed)).data;
    if (kept &&
        ARRAY_RESERVE(warnings->arena, warnings->items, warnings->capacity, warnings->count + 1)) {
        warnings->items[warnings->count++] = (struct warning){code, kept};
    } else {
        warnings->lost = true;
    }
}

void warnings_add(struct warnings *warnings, enum warning_code code, const char *prefix,
                  const char *message)
{
    char prefixed[1280];
    snprintf(prefixed, sizeof prefixed, "%s%s%s", prefix ? prefix : "", prefix ? ": " : "",
             message);
    pthread_mutex_lock(&warnings->mutex);
    add_unless_known(warnings, code, message, prefixed);
    pthread_mutex_unlock(&warnings->mutex);
}

bool warnings_replay(const struct warnings *warnings, const struct context *context)
{
    for (size_t i = 0; i < warnings->count; i++) {
        context_warn(context, warnings->items[i].code, "%s", warnings->items[i].message);
    }
    return !warnings->lost;
}

json_t *warnings_to_json(const struct warnings *warnings)
{
    json_t *list = warnings->lost ? NULL : json_array();
    for (size_t i = 0; list && i < warnings->count; i++) {
        const struct warning *warning = &warnings->items[i];
        json_push(&list, json_pack("{ss so}", "code", codes[warning->code], "message",
                                   json_of_string(warning->message)));
    }
    return list;
}
