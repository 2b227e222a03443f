/* Decides which spellings are one class, or one group, and numbers them. */
#pragma once

#include "core/base/intern.h"
#include "core/base/option.h"
#include "core/data/class_names.h"
#include "core/data/table.h"

/* Start with `{.arena = arena, .letter_case = ..., .holds_classes = ...}`. */
struct vocabulary {
    struct arena *arena;
    enum letter_case letter_case;
    bool holds_classes; /* else numbers are texts like any other */
    struct intern keys;
    struct table_class *entries; /* each under the first spelling that was added */
    size_t capacity;
};

/* The text is valid UTF-8, and NUL-terminated in memory that outlives the vocabulary. */
bool vocabulary_add(struct vocabulary *vocabulary, struct text text, char point, uint32_t *code,
                    struct error *error);

/* Puts the entries in order, numbers first, and gives each code's new one; NULL when memory is
 * short. Nothing can be added afterwards. */
const uint32_t *vocabulary_sort(struct vocabulary *vocabulary);
