/* Parsed inputs kept between jobs, keyed by content; the least recently used go first. It is safe
 * to share among threads. Jobs reach it through source_parse_once(). */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct parse_cache;

struct parse_cache *parse_cache_create(size_t limit_bytes);

/* Accepts NULL. No job may still be running. */
void parse_cache_destroy(struct parse_cache *cache);

struct parse_cache_counts {
    uint64_t hits, misses;
    size_t bytes;
};
struct parse_cache_counts parse_cache_counts(struct parse_cache *cache);
