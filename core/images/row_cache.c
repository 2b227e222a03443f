#include "core/images/row_cache.h"

bool row_cache_open(struct arena *arena, struct row_cache *cache)
{
    const struct row_stage *source = cache->source;
    cache->stride = (size_t)(source->width + 2 * cache->margin) * (size_t)source->channels;
    cache->values =
        ARENA_NEW(arena, float, cache->stride *(size_t)cache->span + ROW_CACHE_OVERREAD);
    cache->held = ARENA_NEW(arena, int, (size_t)cache->span);
    return cache->values && cache->held;
}

static void extend(const struct row_cache *cache, float *row, int x)
{
    int channels = cache->source->channels;
    int from = border_index(cache->border, x, cache->source->width);
    for (int channel = 0; channel < channels; channel++) {
        row[x * channels + channel] = row[from * channels + channel];
    }
}

const float *row_cache_get(struct row_cache *cache, int y)
{
    struct row_stage *source = cache->source;
    y = border_index(cache->border, y, source->height);
    int slot = y % cache->span;
    float *row = cache->values + (size_t)slot * cache->stride + cache->margin * source->channels;
    if (cache->held[slot] != y + 1) {
        cache->held[slot] = y + 1;
        source->read(source, y, row);
        for (int step = 1; step <= cache->margin; step++) {
            extend(cache, row, -step);
            extend(cache, row, source->width - 1 + step);
        }
    }
    return row;
}
