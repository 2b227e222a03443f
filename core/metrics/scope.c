#include "core/metrics/scope.h"

#include <pthread.h>

#include "core/base/name_list.h"
#include "core/base/warnings.h"

struct cache_entry {
    struct cache_entry *next;
    cache_builder build;
    struct text key;
    const void *shared;
    /* What the builder was given. The context keeps the blocking warnings that it raised. */
    struct context context;
    struct scope scope;
};

/* The shared work of one level. The mutex is held while building, so that threads wait for one
 * build rather than repeat it. It is recursive because builders ask for other work; they ask only
 * at their own level or a wider one, so locks are always taken from narrow to wide. */
struct scope_cache {
    pthread_mutex_t mutex;
    struct scope scope;
    struct cache_entry *items;
};

static const struct cache_entry *find_or_build(struct scope_cache *cache, cache_builder build,
                                               struct text key, struct error *error)
{
    for (const struct cache_entry *entry = cache->items; entry; entry = entry->next) {
        if (entry->build == build && text_equal(entry->key, key)) {
            return entry;
        }
    }
    const struct context *context = cache->scope.context;
    struct cache_entry *entry = ARENA_NEW(context->arena, struct cache_entry, 1);
    struct text own_key = text_copy(context->arena, key);
    struct warnings *filter =
        context->warnings ? warnings_create_filter(context->arena, context->warnings) : NULL;
    if (!entry || !own_key.data || (context->warnings && !filter)) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *entry = (struct cache_entry){
        .build = build, .key = own_key, .context = *context, .scope = cache->scope};
    entry->context.warnings = filter;
    entry->scope.context = &entry->context;
    if (!build(&entry->scope, own_key.data, &entry->shared, error)) {
        return NULL;
    }
    entry->next = cache->items;
    cache->items = entry;
    return entry;
}

bool scope_cached(const struct scope *scope, enum cache_level level, cache_builder build,
                  const void *key, size_t key_size, const void **shared, struct error *error)
{
    struct scope_cache *cache = scope->caches[level];
    pthread_mutex_lock(&cache->mutex);
    const struct cache_entry *entry =
        find_or_build(cache, build, (struct text){key, key_size}, error);
    pthread_mutex_unlock(&cache->mutex);
    if (!entry) {
        return false;
    }
    if (entry->context.warnings) {
        warnings_merge(scope->context->warnings, entry->context.warnings);
    }
    *shared = entry->shared;
    return true;
}

/* Gives the scope a new cache for `level` and the narrower levels. */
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

void scope_warn_of_removed(const struct scope *scope, const char *what, const struct text *names,
                           size_t count)
{
    if (count == 0 || !scope_is_whole(scope)) {
        return;
    }
    struct name_list list = {0};
    for (size_t i = 0; i < count; i++) {
        name_list_add(&list, names[i]);
    }
    context_warn(scope->context, WARNING_CLASS_OR_GROUP_REMOVED,
                 "the sample or weights of 0 leave nothing whose \"%s\" is %s, so the value leaves "
                 "that out",
                 what, name_list_finish(&list));
}
