#include "core/metrics/tabular/code_map.h"

#include "core/base/sort.h"

enum {
    FEW_CODES = 64
};

struct code_map_request {
    const struct codes *first;
    const struct codes *second;
};

/* Sorts `seen` and maps its distinct codes. */
static bool map_distinct(const struct context *context, uint64_t *seen, size_t count,
                         struct code_map *code_map, struct error *error)
{
    uint32_t *codes = ARENA_NEW(context->arena, uint32_t, count);
    if (!codes) {
        return FAIL_MEMORY(error);
    }
    if (!sort_keys(context, seen, count, error)) {
        return false;
    }
    *code_map = (struct code_map){.codes = codes};
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || seen[i] != seen[i - 1]) {
            codes[code_map->count++] = (uint32_t)seen[i];
        }
    }
    return true;
}

static bool build_code_map(const struct scope *scope, const void *key, const void **shared,
                           struct error *error)
{
    const struct code_map_request *columns = key;
    struct arena *arena = scope->context->arena;
    uint64_t *seen = ARENA_NEW(arena, uint64_t, 2 * scope->selection.count);

    struct code_map *code_map = ARENA_NEW(arena, struct code_map, 1);
    if (!seen || !code_map) {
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
    *shared = code_map;
    return map_distinct(scope->context, seen, count, code_map, error);
}

bool code_map_get(const struct scope *scope, const struct codes *first, const struct codes *second,
                  size_t code_count, struct code_map *code_map, struct error *error)
{
    if (code_count <= 2 * scope->selection.count + FEW_CODES) {
        *code_map = (struct code_map){.count = code_count};
        return true;
    }
    struct code_map_request columns = {first, second};
    const struct code_map *shared;
    if (!SCOPE_CACHED(scope, CACHE_SELECTION, build_code_map, columns, &shared, error)) {
        return false;
    }
    *code_map = *shared;
    return true;
}

bool code_map_of_sets(const struct scope *scope, const struct column *first,
                      const struct column *second, struct code_map *code_map, struct error *error)
{
    *code_map = (struct code_map){.count = scope_table(scope)->class_count};
    if (code_map->count <= 2 * scope->selection.count + FEW_CODES) {
        return true;
    }
    uint64_t *seen = NULL;
    size_t count = 0, capacity = 0;
    for (size_t i = 0; i < 2 * scope->selection.count; i++) {
        const struct column *sets = i % 2 ? second : first;
        size_t row = selection_unit(scope->selection, i / 2);
        for (uint32_t at = sets->set_starts[row]; at < sets->set_starts[row + 1]; at++) {
            if (!ARRAY_RESERVE(scope->context->arena, seen, capacity, count + 1)) {
                return FAIL_MEMORY(error);
            }
            seen[count++] = sets->members[at];
        }
    }
    return map_distinct(scope->context, seen, count, code_map, error);
}

uint32_t code_map_entry(struct code_map code_map, uint32_t code)
{
    if (!code_map.codes) {
        return code;
    }
    size_t entry = 0;
    for (size_t left = code_map.count; left > 1; left -= left / 2) {
        entry += code_map.codes[entry + left / 2] <= code ? left / 2 : 0;
    }
    return (uint32_t)entry;
}

void code_map_entries(struct code_map code_map, const struct row_block *block, struct codes column,
                      uint32_t *entries)
{
    block_codes(block, column, entries);
    for (size_t i = 0; code_map.codes && i < block->count; i++) {
        entries[i] = code_map_entry(code_map, entries[i]);
    }
}
