/* The dataset fields that name classes, and the one rule for when two names of classes or groups
 * are the same, in tables and in boxes.
 *
 * Names are the same if they differ only in the spaces around them or in Unicode composition (an
 * accented letter as one character or as two). Names that differ only in letter case, spacing,
 * character width, invisible characters or a final full stop might be the same: the dataset's
 * `letter_case` says whether they are, and until it does they are an error. */
#pragma once

#include "core/base/intern.h"
#include "core/base/option.h"

enum letter_case {
    CASE_UNSTATED = -1,
    CASE_IGNORE,
    CASE_DISTINCT
};

/* config_choice() of it is an enum letter_case. */
extern const struct option letter_case_option;

/* The dataset field `classes`: a list of names, by index. */
extern const struct option classes_option;

/* `label_map`, which renames a model's labels to the truth's classes. */
extern const struct option label_map_option;

/* Two names are the same if their keys are equal. `loose` keys are also equal for names that might
 * be the same. The key may be part of `name`; its data is NULL when memory is short. */
struct text class_name_key(struct arena *arena, struct text name, bool loose);

/* Unicode's case folding alone, on which truth fingerprints depend. */
struct text class_name_fold_case(struct arena *arena, struct text name);

/* Numbers distinct names from 0. Start with `{.keys.arena = arena, .letter_case = ...}`. */
struct class_names {
    struct intern keys; /* `keys.count` is the number of names */
    enum letter_case letter_case;
    struct text *names; /* the first spelling of each, which is borrowed */
    size_t capacity;
};

/* Gives the name's number. Fails if it might be an earlier name and `letter_case` is unstated. */
bool class_names_add(struct class_names *names, struct text name, uint32_t *index,
                     struct error *error);

/* The same without adding: `*index` is INTERN_NONE for a name that is not there. */
bool class_names_find(const struct class_names *names, struct text name, uint32_t *index,
                      struct error *error);
