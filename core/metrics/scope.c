#include "core/metrics/scope.h"

#include <pthread.h>

struct cache_entry {
    struct cache_entry *next;
    cache_builder build;
    struct text key;
    const void *shared;
};

/* The shared work of one level. The mutex is held while building, so that threads wait for one
 * build rather than repeat it. It is recursive because builders ask for other work; they ask only
 * at their own level or a wider one, so locks are always taken from narrow to wide. */
struct scope_cache {
    pthread_mutex_t mutex;
    struct scope scope;
    struct cache_entry *items;
};

static bool find_or_build(struct scope_cache *cache, cache_builder build, struct text key,
                          const void **shared, struct error *error)
{
    for (const struct cache_entry *item = cache->items; item; item = item->next) {
        if (item->build == build && text_equal(item->key, key)) {
            *shared = item->shared;
            return true;
        }
    }
    struct arena *arena = cache->scope.context->arena;
    struct cache_entry *item = ARENA_NEW(arena, struct cache_entry, 1);
    if (!item || !(item->key = text_copy(arena, key)).data) {
        return FAIL_MEMORY(error);
    }
    if (!build(&cache->scope, item->key.data, &item->shared, error)) {
        return false;
    }
    item->build = build;
    item->next = cache->items;
    cache->items = item;
    *shared = item->shared;
    return true;
}

bool scope_cached(const struct scope *scope, enum cache_level level, cache_builder build,
                  const void *key, size_t key_size, const void **shared, struct error *error)
{
    struct scope_cache *cache = scope->caches[level];
    pthread_mutex_lock(&cache->mutex);
    bool built = find_or_build(cache, build, (struct text){key, key_size}, shared, error);
    pthread_mutex_unlock(&cache->mutex);
    return built;
}

/* Gives the scope a new shelf for `level` and the narrower levels. */
static bool add_cache(const struct context *context, enum cache_level level, struct scope *scope,
                      struct error *error)
{
    struct scope_cache *cache = ARENA_NEW(context->arena, struct scope_cache, 1);
    if (!cache) {
        return FAIL_MEMORY(error);
    }
    scope->context = context;
    for (size_t narrower = level; narrower < CACHE_LEVELS; narrower++) {
        scope->caches[narrower] = cache;
    }
    *cache = (struct scope_cache){.mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .scope = *scope};
    return true;
}

bool scope_of_dataset(const struct context *context, const struct dataset *dataset,
                      struct scope *scope, struct error *error)
{
    *scope = (struct scope){
        .dataset = dataset, .selection = {NULL, dataset->unit_count}, .wants_classes = true};
    return add_cache(context, CACHE_DATASET, scope, error);
}

bool scope_of_selection(const struct context *context, const struct scope *whole,
                        struct selection selection, struct scope *scope, struct error *error)
{
    *scope = *whole;
    scope->selection = selection;
    return add_cache(context, CACHE_SELECTION, scope, error);
}

bool scope_of_resample(const struct context *context, const struct scope *population,
                       const uint32_t *resample_counts, struct scope *scope, struct error *error)
{
    *scope = *population;
    scope->resample_counts = resample_counts;
    return add_cache(context, CACHE_RESAMPLE, scope, error);
}
