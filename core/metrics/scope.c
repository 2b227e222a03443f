#include "core/metrics/scope.h"

#include <pthread.h>

struct shelved {
    struct shelved *next;
    share_builder build;
    struct text key;
    const void *shared;
};

/* The shared work of one level. The mutex is held while building, so that lanes wait for one build
 * rather than repeat it. It is recursive because builders ask for other work; they ask only at
 * their own level or a wider one, so locks are always taken from narrow to wide. */
struct shelf {
    pthread_mutex_t mutex;
    struct scope scope;
    struct shelved *items;
};

static bool find_or_build(struct shelf *shelf, share_builder build, struct text key,
                          const void **shared, struct error *error)
{
    for (const struct shelved *item = shelf->items; item; item = item->next) {
        if (item->build == build && text_equal(item->key, key)) {
            *shared = item->shared;
            return true;
        }
    }
    struct arena *arena = shelf->scope.work->arena;
    struct shelved *item = ARENA_NEW(arena, struct shelved, 1);
    if (!item || !(item->key = text_copy(arena, key)).data) {
        return FAIL_MEMORY(error);
    }
    if (!build(&shelf->scope, item->key.data, &item->shared, error)) {
        return false;
    }
    item->build = build;
    item->next = shelf->items;
    shelf->items = item;
    *shared = item->shared;
    return true;
}

bool scope_share(const struct scope *scope, enum share_level level, share_builder build,
                 const void *key, size_t key_size, const void **shared, struct error *error)
{
    struct shelf *shelf = scope->shelves[level];
    pthread_mutex_lock(&shelf->mutex);
    bool built = find_or_build(shelf, build, (struct text){key, key_size}, shared, error);
    pthread_mutex_unlock(&shelf->mutex);
    return built;
}

/* Gives the scope a new shelf for `level` and the narrower levels. */
static bool add_shelf(const struct work *work, enum share_level level, struct scope *scope,
                      struct error *error)
{
    struct shelf *shelf = ARENA_NEW(work->arena, struct shelf, 1);
    if (!shelf) {
        return FAIL_MEMORY(error);
    }
    scope->work = work;
    for (size_t narrower = level; narrower < SHARE_LEVELS; narrower++) {
        scope->shelves[narrower] = shelf;
    }
    *shelf = (struct shelf){.mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .scope = *scope};
    return true;
}

bool scope_of_dataset(const struct work *work, const struct dataset *dataset, struct scope *scope,
                      struct error *error)
{
    *scope = (struct scope){
        .dataset = dataset, .selection = {NULL, dataset->unit_count}, .wants_classes = true};
    return add_shelf(work, SHARE_DATASET, scope, error);
}

bool scope_of_selection(const struct work *work, const struct scope *whole,
                        struct selection selection, struct scope *scope, struct error *error)
{
    *scope = *whole;
    scope->selection = selection;
    return add_shelf(work, SHARE_SELECTION, scope, error);
}

bool scope_of_draw(const struct work *work, const struct scope *drawn_from,
                   const uint32_t *multiplicity, struct scope *scope, struct error *error)
{
    *scope = *drawn_from;
    scope->multiplicity = multiplicity;
    return add_shelf(work, SHARE_DRAW, scope, error);
}
