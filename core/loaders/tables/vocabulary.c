#include "core/loaders/tables/vocabulary.h"

#include <stdlib.h>

bool vocabulary_add(struct vocabulary *vocabulary, struct text text, char point, uint32_t *code,
                    struct error *error)
{
    struct arena *arena = vocabulary->keys.arena = vocabulary->arena;
    struct number_text digits;
    struct table_class entry = vocabulary->holds_classes ? table_class_of(text, point, &digits)
                                                         : (struct table_class){.name = text};
    struct text key = entry.is_number || vocabulary->letter_case == CASE_DISTINCT
                          ? entry.name
                          : class_name_fold_case(arena, entry.name);
    size_t count = vocabulary->keys.count;
    *code = key.data ? intern_add(&vocabulary->keys, key) : INTERN_NONE;
    if (*code == INTERN_NONE ||
        !ARRAY_RESERVE(arena, vocabulary->entries, vocabulary->capacity, count + 1)) {
        return FAIL_MEMORY(error);
    }
    if (*code == count) {
        entry.name = entry.is_number ? vocabulary->keys.texts[count] : entry.name;
        vocabulary->entries[count] = entry;
    }
    struct text known = vocabulary->entries[*code].name;
    return vocabulary->letter_case != CASE_UNSTATED || text_equal(known, entry.name) ||
           FAIL(error,
                "\"%.*s\" and \"%.*s\" differ only in letter case: set \"letter_case\" to "
                "\"ignore\" or \"distinct\"",
                TEXT_ARGS(known), TEXT_ARGS(entry.name));
}

struct ranked {
    struct table_class entry;
    uint32_t code;
};

static int compare_ranked(const void *first, const void *second)
{
    const struct table_class *a = &((const struct ranked *)first)->entry;
    const struct table_class *b = &((const struct ranked *)second)->entry;
    if (a->is_number != b->is_number) {
        return a->is_number ? -1 : 1;
    }
    if (a->number != b->number) {
        return a->number < b->number ? -1 : 1;
    }
    return text_compare(a->name, b->name);
}

const uint32_t *vocabulary_sort(struct vocabulary *vocabulary)
{
    size_t count = vocabulary->keys.count;
    struct ranked *ranked = ARENA_NEW(vocabulary->arena, struct ranked, count);
    uint32_t *ranks = ARENA_NEW(vocabulary->arena, uint32_t, count);
    if (!ranked || !ranks) {
        return NULL;
    }
    for (uint32_t code = 0; code < count; code++) {
        ranked[code] = (struct ranked){vocabulary->entries[code], code};
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    for (uint32_t rank = 0; rank < count; rank++) {
        vocabulary->entries[rank] = ranked[rank].entry;
        ranks[ranked[rank].code] = rank;
    }
    arena_release(vocabulary->arena, ranked, count * sizeof *ranked);
    return ranks;
}
