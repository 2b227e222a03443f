/* Warnings: the table that declares them, and the lists that collect them while a job runs. */
#pragma once

#include "core/base/context.h"
#include "core/base/json.h"

enum warning_effect {
    EFFECT_NOTE, /* the number is right whatever the user meant */
    /* These two block, unless the job accepts the warning. */
    EFFECT_NA,     /* the number may be wrong: the checks that it touches are na */
    EFFECT_NO_PASS /* the number is right but proves nothing: a pass becomes na, a fail stands */
};

/* A row of warnings.def. */
struct warning_type {
    const char *code;
    enum warning_effect effect;
    const char *meaning;
    const char *remedy;
};

extern const struct warning_type warning_types[WARNING_CODE_COUNT];

const char *warning_effect_name(enum warning_effect effect);

/* WARNING_CODE_COUNT if no warning has this code. */
enum warning_code warning_find(const char *code);

/* A node of a linked list. */
struct warning {
    enum warning_code code;
    const char *message;
    const struct warning *next;
};

/* A list to show: it drops repeats, and keeps a bounded number of messages for each code. */
struct warnings *warnings_create(struct arena *arena);

/* A list for one step, such as one metric on one group, that shows which warnings block its value.
 * It keeps the first message of each blocking code, and passes every warning on to `parent`, which
 * may be NULL. */
struct warnings *warnings_create_filter(struct arena *arena, struct warnings *parent);

/* `prefix` may be NULL. What was already said without a prefix is not said again with one. */
void warnings_add(struct warnings *warnings, enum warning_code code, const char *prefix,
                  const char *message);

/* Adds the warnings of `from` to `into` (or NULL), but not to its parent. */
void warnings_merge(struct warnings *into, const struct warnings *from);

/* Copies the warnings into `arena` and puts them in front of `*list`, leaving out the codes that it
 * has and those that are `accepted`. False if memory is short, or was when one was added. */
bool warnings_prepend(const struct warnings *warnings, const bool *accepted, struct arena *arena,
                      const struct warning **list);

/* [{"code", "message", "effect", "remedy"}], where the effect is "note", "na", "no_pass" or
 * "accepted". `accepted` is indexed by code. NULL if any warning was lost for want of memory. */
json_t *warnings_to_json(const struct warnings *warnings, const bool *accepted);
