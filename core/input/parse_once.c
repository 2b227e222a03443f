/* source_parse_once(): first what this job has parsed, then what the server has kept. */
#include "core/base/warnings.h"
#include "core/input/parse_cache.h"
#include "core/input/source_parts.h"

/* Smaller inputs are parsed faster than they are worth a place. */
enum {
    SMALLEST_KEPT_BYTES = 64 << 10
};

struct earlier_parse {
    struct earlier_parse *next;
    struct parse_key key;
    const void *parsed;
};

static bool borrow_kept(const struct context *context, struct source *source, struct parse_key *key,
                        const struct parse_result **kept, struct error *error)
{
    if (!parse_cache_may_hold(source->cache, key)) {
        return true;
    }
    key->digest = source->record.digest;
    if (!source->digest_is_known && !source->record.was_read &&
        !origin_digest(context, source->origin, &key->digest, error)) {
        return FAIL_WITHIN(error, "%s", source->name);
    }
    *kept = parse_cache_borrow(source->cache, key, source->arena);
    if (*kept) {
        source->record =
            (struct source_record){true, key->digest, key->stored_bytes, (*kept)->files};
    }
    return true;
}

static bool parse_anew(const struct context *context, struct source *source, source_parser parse,
                       void *data, struct parse_result *result, struct error *error)
{
    struct context own = *context;
    own.arena = arena_scratch(source->arena);
    own.warnings = own.arena ? warnings_create(own.arena) : NULL;
    own.warning_prefix = NULL;
    *result = (struct parse_result){.arena = own.arena, .warnings = own.warnings};
    if (!(own.warnings || FAIL_MEMORY(error)) ||
        !parse(&own, source, data, &result->parsed, error)) {
        arena_destroy(own.arena);
        return false;
    }
    result->files = source->record.files;
    return true;
}

bool source_parse_once(const struct context *context, struct source *source, struct text recipe,
                       source_parser parse, void *data, const void **parsed, struct error *error)
{
    for (const struct earlier_parse *each = source->parses; each; each = each->next) {
        if (each->key.parse == parse && text_equal(each->key.recipe, recipe)) {
            *parsed = each->parsed;
            return true;
        }
    }
    struct earlier_parse *entry = ARENA_NEW(source->arena, struct earlier_parse, 1);
    recipe = text_copy(source->arena, recipe);
    if (!entry || !recipe.data) {
        return FAIL_MEMORY(error);
    }
    struct parse_key key = {.parse = parse, .recipe = recipe, .stored_bytes = source->origin.size};
    bool is_keepable = source->cache && key.stored_bytes >= SMALLEST_KEPT_BYTES;
    const struct parse_result *result = NULL;
    struct parse_result fresh;
    if (is_keepable && !borrow_kept(context, source, &key, &result, error)) {
        return false;
    }
    if (!result) {
        if (!parse_anew(context, source, parse, data, &fresh, error)) {
            return false;
        }
        result = &fresh;
        key.digest = source->record.digest;
        if (is_keepable && source->record.was_read &&
            !parse_cache_offer(source->cache, &key, result, source->arena)) {
            return FAIL_MEMORY(error);
        }
    }
    *entry = (struct earlier_parse){source->parses, key, result->parsed};
    source->parses = entry;
    *parsed = result->parsed;
    return warnings_replay(result->warnings, context) || FAIL_MEMORY(error);
}
