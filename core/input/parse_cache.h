/* Parsed inputs kept between jobs, keyed by content; the least recently used go first. It is safe
 * to share among threads. Jobs reach it through source_parse_once(). */
#pragma once

#include "core/base/digest.h"
#include "core/input/source.h"

struct parse_cache;

struct parse_cache *parse_cache_create(size_t limit_bytes);

/* Accepts NULL. No job may still be running. */
void parse_cache_destroy(struct parse_cache *cache);

struct parse_cache_counts {
    uint64_t hits, misses;
    size_t bytes;
};
struct parse_cache_counts parse_cache_counts(struct parse_cache *cache);

/* The rest is for source_parse_once(). */

struct parse_key {
    source_parser parse;
    struct text recipe;
    uint64_t stored_bytes;
    struct digest digest;
};

/* All of it is in `arena`. */
struct parse_result {
    struct arena *arena;
    const void *parsed;
    const struct warnings *warnings;
    size_t files;
};

/* Whether anything is kept under this key but for its digest. If not, the input need not be read
 * just to be hashed, so a miss costs nothing. */
bool parse_cache_may_hold(struct parse_cache *cache, const struct parse_key *key);

/* NULL on a miss. The result stays until `borrower` dies. */
const struct parse_result *parse_cache_borrow(struct parse_cache *cache,
                                              const struct parse_key *key, struct arena *borrower);

/* If there is room, takes over the result's arena, a scratch arena of `borrower`. Either way the
 * result stays until `borrower` dies. False when memory is short. */
bool parse_cache_offer(struct parse_cache *cache, const struct parse_key *key,
                       const struct parse_result *result, struct arena *borrower);
