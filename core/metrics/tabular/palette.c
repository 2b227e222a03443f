#include "core/metrics/tabular/palette.h"

#include "core/base/sort.h"

enum {
    FEW_CODES = 64
};

struct columns {
    const struct codes *first;
    const struct codes *second;
};

static bool build_palette(const struct scope *scope, const void *key, const void **shared,
                          struct error *error)
{
    const struct columns *columns = key;
    struct arena *arena = scope->context->arena;
    uint64_t *seen = ARENA_NEW(arena, uint64_t, 2 * scope->selection.count);
    uint32_t *codes = ARENA_NEW(arena, uint32_t, 2 * scope->selection.count);
    struct palette *palette = ARENA_NEW(arena, struct palette, 1);
    if (!seen || !codes || !palette) {
        return FAIL_MEMORY(error);
    }
    size_t count = 0;
    for (size_t position = 0; position < scope->selection.count; position++) {
        size_t row = selection_unit(scope->selection, position);
        seen[count++] = codes_at(*columns->first, row);
        if (columns->second) {
            seen[count++] = codes_at(*columns->second, row);
        }
    }
    if (!sort_keys(scope->context, seen, count, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || seen[i] != seen[i - 1]) {
            codes[palette->count++] = (uint32_t)seen[i];
        }
    }
    palette->codes = codes;
    *shared = palette;
    return true;
}

bool palette_get(const struct scope *scope, const struct codes *first, const struct codes *second,
                 size_t code_count, struct palette *palette, struct error *error)
{
    if (code_count <= 2 * scope->selection.count + FEW_CODES) {
        *palette = (struct palette){.count = code_count};
        return true;
    }
    struct columns columns = {first, second};
    const struct palette *shared;
    if (!SCOPE_CACHED(scope, CACHE_SELECTION, build_palette, columns, &shared, error)) {
        return false;
    }
    *palette = *shared;
    return true;
}

uint32_t palette_entry(struct palette palette, uint32_t code)
{
    if (!palette.codes) {
        return code;
    }
    size_t entry = 0;
    for (size_t left = palette.count; left > 1; left -= left / 2) {
        entry += palette.codes[entry + left / 2] <= code ? left / 2 : 0;
    }
    return (uint32_t)entry;
}

void palette_entries(struct palette palette, const struct block *block, struct codes column,
                     uint32_t *entries)
{
    block_codes(block, column, entries);
    for (size_t i = 0; palette.codes && i < block->count; i++) {
        entries[i] = palette_entry(palette, entries[i]);
    }
}
