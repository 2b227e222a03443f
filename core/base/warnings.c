#include "core/base/warnings.h"

#include <pthread.h>
#include <stdio.h>

enum {
    MESSAGES_PER_CODE = 20
};

const struct warning_type warning_types[WARNING_CODE_COUNT] = {
#define WARNING(name, code, effect, meaning, remedy) {code, effect, meaning, remedy},
#include "core/base/warnings.def"
#undef WARNING
};

struct warnings {
    struct arena *arena;
    struct warnings *parent;
    bool is_filter;
    pthread_mutex_t mutex;
    struct warning *first, *last;
    bool lost;
};

const char *warning_effect_name(enum warning_effect effect)
{
    static const char *const names[] = {"note", "na", "no_pass"};
    return names[effect];
}

enum warning_code warning_find(const char *code)
{
    enum warning_code found = 0;
    while (found < WARNING_CODE_COUNT && strcmp(warning_types[found].code, code) != 0) {
        found++;
    }
    return found;
}

struct warnings *warnings_create(struct arena *arena)
{
    struct warnings *warnings = ARENA_NEW(arena, struct warnings, 1);
    if (warnings) {
        *warnings = (struct warnings){.arena = arena, .mutex = PTHREAD_MUTEX_INITIALIZER};
    }
    return warnings;
}

struct warnings *warnings_create_filter(struct arena *arena, struct warnings *parent)
{
    struct warnings *filter = warnings_create(arena);
    if (filter) {
        filter->parent = parent;
        filter->is_filter = true;
    }
    return filter;
}

static struct warning *copy_warning(struct arena *arena, enum warning_code code,
                                    const char *message)
{
    struct warning *copy = ARENA_NEW(arena, struct warning, 1);
    if (!copy || !(copy->message = text_copy(arena, text_of(message)).data)) {
        return NULL;
    }
    copy->code = code;
    return copy;
}

static void add_unless_known(struct warnings *warnings, enum warning_code code, const char *message,
                             const char *prefixed)
{
    size_t alike = 0;
    for (const struct warning *known = warnings->first; known; known = known->next) {
        if (known->code == code && (warnings->is_filter || strcmp(known->message, message) == 0 ||
                                    strcmp(known->message, prefixed) == 0)) {
            return;
        }
        alike += known->code == code;
    }
    if (alike > MESSAGES_PER_CODE) {
        return;
    }
    struct warning *added = copy_warning(
        warnings->arena, code,
        alike < MESSAGES_PER_CODE ? prefixed
                                  : "there are more warnings of this kind than are shown");
    if (!added) {
        warnings->lost = true;
        return;
    }
    if (warnings->last) {
        warnings->last->next = added;
    } else {
        warnings->first = added;
    }
    warnings->last = added;
}

void warnings_add(struct warnings *warnings, enum warning_code code, const char *prefix,
                  const char *message)
{
    char prefixed[1280];
    snprintf(prefixed, sizeof prefixed, "%s%s%s", prefix ? prefix : "", prefix ? ": " : "",
             message);
    for (; warnings; warnings = warnings->parent) {
        if (!warnings->is_filter || warning_types[code].effect != EFFECT_NOTE) {
            pthread_mutex_lock(&warnings->mutex);
            add_unless_known(warnings, code, message, prefixed);
            pthread_mutex_unlock(&warnings->mutex);
        }
    }
}

void warnings_merge(struct warnings *into, const struct warnings *from)
{
    if (!into || (!from->first && !from->lost)) {
        return;
    }
    pthread_mutex_lock(&into->mutex);
    for (const struct warning *warning = from->first; warning; warning = warning->next) {
        add_unless_known(into, warning->code, warning->message, warning->message);
    }
    into->lost |= from->lost;
    pthread_mutex_unlock(&into->mutex);
}

bool warnings_prepend(const struct warnings *warnings, const bool *accepted, struct arena *arena,
                      const struct warning **list)
{
    const struct warning *rest = *list;
    for (const struct warning *warning = warnings->first; warning; warning = warning->next) {
        const struct warning *known = rest;
        while (known && known->code != warning->code) {
            known = known->next;
        }
        if (known || accepted[warning->code]) {
            continue;
        }
        struct warning *copy = copy_warning(arena, warning->code, warning->message);
        if (!copy) {
            return false;
        }
        copy->next = rest;
        *list = copy;
        list = &copy->next;
    }
    return !warnings->lost;
}

json_t *warnings_to_json(const struct warnings *warnings, const bool *accepted)
{
    json_t *list = warnings->lost ? NULL : json_array();
    for (const struct warning *warning = warnings->first; warning; warning = warning->next) {
        const struct warning_type *type = &warning_types[warning->code];
        bool is_lifted = type->effect != EFFECT_NOTE && accepted[warning->code];
        const char *effect = is_lifted ? "accepted" : warning_effect_name(type->effect);
        json_push(&list, json_pack("{ss so ss ss}", "code", type->code, "message",
                                   json_of_string(warning->message), "effect", effect, "remedy",
                                   type->remedy));
    }
    return list;
}
