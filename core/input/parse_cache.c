/* One list, most recently used first, under one mutex. An entry lives in the arena that it keeps,
 * and is never evicted while a job has borrowed it. */
#include "core/input/parse_cache.h"

#include <pthread.h>
#include <stdlib.h>

struct entry {
    struct entry *next;
    struct parse_cache *cache;
    struct parse_key key;
    struct parse_result result;
    size_t bytes;
    size_t borrowers;
};

struct parse_cache {
    pthread_mutex_t mutex;
    size_t limit;
    struct entry *entries;
    struct parse_cache_counts counts;
};

struct parse_cache *parse_cache_create(size_t limit_bytes)
{
    struct parse_cache *cache = calloc(1, sizeof *cache);
    if (cache) {
        pthread_mutex_init(&cache->mutex, NULL);
        cache->limit = limit_bytes;
    }
    return cache;
}

static void evict(struct parse_cache *cache, struct entry **link)
{
    struct entry *entry = *link;
    *link = entry->next;
    cache->counts.bytes -= entry->bytes;
    arena_destroy(entry->result.arena);
}

void parse_cache_destroy(struct parse_cache *cache)
{
    if (!cache) {
        return;
    }
    while (cache->entries) {
        evict(cache, &cache->entries);
    }
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

struct parse_cache_counts parse_cache_counts(struct parse_cache *cache)
{
    pthread_mutex_lock(&cache->mutex);
    struct parse_cache_counts counts = cache->counts;
    pthread_mutex_unlock(&cache->mutex);
    return counts;
}

static struct entry **find(struct parse_cache *cache, const struct parse_key *key, bool by_digest)
{
    struct entry **link = &cache->entries;
    for (; *link; link = &(*link)->next) {
        const struct parse_key *kept = &(*link)->key;
        if (kept->parse == key->parse && kept->stored_bytes == key->stored_bytes &&
            text_equal(kept->recipe, key->recipe) &&
            (!by_digest || memcmp(&kept->digest, &key->digest, sizeof key->digest) == 0)) {
            break;
        }
    }
    return link;
}

bool parse_cache_may_hold(struct parse_cache *cache, const struct parse_key *key)
{
    pthread_mutex_lock(&cache->mutex);
    bool found = *find(cache, key, false) != NULL;
    pthread_mutex_unlock(&cache->mutex);
    return found;
}

static void give_back(void *data)
{
    struct entry *entry = data;
    struct parse_cache *cache = entry->cache;
    pthread_mutex_lock(&cache->mutex);
    entry->borrowers--;
    pthread_mutex_unlock(&cache->mutex);
}

static void lend_from_front(struct parse_cache *cache, struct entry *entry)
{
    entry->borrowers++;
    entry->next = cache->entries;
    cache->entries = entry;
}

const struct parse_result *parse_cache_borrow(struct parse_cache *cache,
                                              const struct parse_key *key, struct arena *borrower)
{
    pthread_mutex_lock(&cache->mutex);
    struct entry **link = find(cache, key, true);
    struct entry *entry = *link;
    if (entry) {
        *link = entry->next;
        lend_from_front(cache, entry);
        cache->counts.hits++;
    }
    pthread_mutex_unlock(&cache->mutex);
    return entry && arena_defer(borrower, give_back, entry) ? &entry->result : NULL;
}

static bool make_room(struct parse_cache *cache, size_t bytes)
{
    while (bytes <= cache->limit && cache->counts.bytes > cache->limit - bytes) {
        struct entry **oldest = NULL;
        for (struct entry **link = &cache->entries; *link; link = &(*link)->next) {
            oldest = (*link)->borrowers ? oldest : link;
        }
        if (!oldest) {
            return false;
        }
        evict(cache, oldest);
    }
    return bytes <= cache->limit;
}

bool parse_cache_offer(struct parse_cache *cache, const struct parse_key *key,
                       const struct parse_result *result, struct arena *borrower)
{
    struct entry *entry = ARENA_NEW(result->arena, struct entry, 1);
    struct text recipe = text_copy(result->arena, key->recipe);
    if (!entry || !recipe.data) {
        return false;
    }
    *entry = (struct entry){NULL, cache, *key, *result, arena_held(result->arena), 0};
    entry->key.recipe = recipe;

    pthread_mutex_lock(&cache->mutex);
    cache->counts.misses++;
    bool is_kept = !*find(cache, key, true) && make_room(cache, entry->bytes);
    if (is_kept) {
        arena_detach(result->arena);
        cache->counts.bytes += entry->bytes;
        lend_from_front(cache, entry);
    }
    pthread_mutex_unlock(&cache->mutex);
    return !is_kept || arena_defer(borrower, give_back, entry);
}
