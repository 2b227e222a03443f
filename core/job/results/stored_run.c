#include "core/job/results/stored_run.h"

#include <stdlib.h>

struct run_reader {
    struct arena *arena;
    const bool *accepted;
    bool is_short_of_memory;
};

static void *allocate(struct run_reader *reader, size_t count, size_t size)
{
    void *memory = arena_alloc(reader->arena, count, size);
    reader->is_short_of_memory |= !memory;
    return memory;
}

/* The JSON of classes and groups may be freed once it is read: see read_results(). */
static const char *copy_string(struct run_reader *reader, const char *string)
{
    const char *copy = text_copy(reader->arena, text_of(string)).data;
    reader->is_short_of_memory |= !copy;
    return copy;
}

static const struct warning *prepend_warning(struct run_reader *reader, enum warning_code code,
                                             const char *message, const struct warning *rest)
{
    code = code < WARNING_CODE_COUNT && warning_types[code].effect != EFFECT_NOTE
               ? code
               : WARNING_STORED_DOUBT;
    bool is_lifted = reader->accepted && reader->accepted[code];
    struct warning *warning = message && !is_lifted ? allocate(reader, 1, sizeof *warning) : NULL;
    if (!warning) {
        return rest;
    }
    *warning = (struct warning){code, copy_string(reader, message), rest};
    return warning;
}

/* Runs of version 1.0 have one `doubt` in place of `warnings`. */
static const struct warning *read_warnings(struct run_reader *reader, const json_t *entry,
                                           const struct warning *inherited)
{
    const struct warning *list =
        prepend_warning(reader, WARNING_STORED_DOUBT, json_string_at(entry, "doubt"), inherited);
    const json_t *warnings = json_object_get(entry, "warnings");
    for (size_t i = json_array_size(warnings); i-- > 0;) {
        const json_t *warning = json_array_get(warnings, i);
        const char *code = json_string_at(warning, "code");
        list = prepend_warning(reader, warning_find(code ? code : ""),
                               json_string_at(warning, "message"), list);
    }
    return list;
}

/* Numbers the object's keys in order. NULL if it has none. */
static const struct intern *read_names(struct run_reader *reader, const json_t *object)
{
    struct intern *names = json_object_size(object) ? allocate(reader, 1, sizeof *names) : NULL;
    if (!names) {
        return NULL;
    }
    names->arena = reader->arena;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        reader->is_short_of_memory |= intern_add(names, text_of(key)) == INTERN_NONE;
    }
    return names;
}

static struct value_map read_map(struct run_reader *reader, const json_t *object,
                                 const struct warning *inherited);

static struct metric_value read_value(struct run_reader *reader, const json_t *entry,
                                      const struct warning *inherited)
{
    const json_t *number = json_object_get(entry, "value");
    const char *reason = json_string_at(entry, "reason");
    double samples = json_number_value(json_object_get(entry, "samples"));
    return (struct metric_value){
        .score = json_is_number(number) ? score_of(json_number_value(number), samples)
                                        : score_undefined(reason ? copy_string(reader, reason)
                                                                 : "the value is undefined",
                                                          samples),
        .warnings = read_warnings(reader, entry, inherited),
        .classes = read_map(reader, json_object_get(entry, "classes"), NULL),
    };
}

static struct value_map read_map(struct run_reader *reader, const json_t *object,
                                 const struct warning *inherited)
{
    struct value_map map = {read_names(reader, object), NULL};
    map.values = map.names ? allocate(reader, map.names->count, sizeof *map.values) : NULL;
    for (size_t i = 0; map.values && i < map.names->count; i++) {
        map.values[i] =
            read_value(reader, json_object_get(object, map.names->texts[i].data), inherited);
    }
    return map;
}

static uint64_t read_fingerprint(const json_t *entry, const char *key)
{
    const char *hex = json_string_at(entry, key);
    return hex ? strtoull(hex, NULL, 16) : 0;
}

static struct set_values read_set(struct run_reader *reader, const json_t *entry)
{
    json_t *slices = json_object_get(entry, "slices");
    struct set_values set = {
        .overall = read_value(reader, entry, NULL),
        .slices = allocate(reader, json_object_size(slices), sizeof *set.slices),
        .basis = json_string_at(entry, "basis"),
        .transform = json_string_at(entry, "transform"),
        .severity = json_member(entry, "severity"),
    };
    if (!set.slices) {
        return set;
    }
    const char *name;
    json_t *slice;
    json_object_foreach (slices, name, slice) {
        set.slices[set.slice_count++] = (struct slice_values){
            name, read_fingerprint(slice, "fingerprint"),
            read_map(reader, json_object_get(slice, "groups"), set.overall.warnings)};
    }
    return set;
}

static const char *string_or_empty(const json_t *entry, const char *key)
{
    const char *string = json_string_at(entry, key);
    return string ? string : "";
}

static enum direction read_direction(const json_t *entry)
{
    const char *name = string_or_empty(entry, "direction");
    enum direction direction = CLOSER_TO_ZERO;
    while (direction > HIGHER_IS_BETTER && strcmp(direction_name(direction), name) != 0) {
        direction--;
    }
    return direction;
}

static void read_coverage(const json_t *coverage, struct result *result)
{
    const json_t *predicted = json_object_get(coverage, "units_with_predictions");
    result->coverage_unknown = predicted && !json_is_true(json_object_get(coverage, "complete"));
    result->units_with_predictions = (size_t)json_integer_value(predicted);
}

bool stored_result_read(struct arena *arena, const json_t *entry, const json_t *coverage,
                        const bool *accepted, struct result *result)
{
    struct run_reader reader = {arena, accepted, false};
    const json_t *variants = json_object_get(entry, "variants");
    const struct metric_set *set;
    *result = (struct result){
        .metric = string_or_empty(entry, "metric"),
        .version = string_or_empty(entry, "version"),
        .dataset = string_or_empty(entry, "dataset"),
        .direction = read_direction(entry),
        .config = json_object_get(entry, "config"),
        .protocol = json_object_get(entry, "protocol"),
        .has_truth = json_string_at(entry, "truth_fingerprint") != NULL,
        .truth_fingerprint = read_fingerprint(entry, "truth_fingerprint"),
        .clean = read_set(&reader, entry),
        .variant_names = read_names(&reader, variants),
        .variants = allocate(&reader, json_object_size(variants), sizeof *result->variants),
    };
    read_coverage(coverage, result);
    result->family = metric_find(result->metric, &set) ? set->family : NULL;
    for (size_t i = 0; result->variants && i < name_count(result->variant_names); i++) {
        const char *name = result->variant_names->texts[i].data;
        result->variants[i] = read_set(&reader, json_object_get(variants, name));
    }
    return !reader.is_short_of_memory;
}

const json_t *stored_result_dataset(const json_t *run, const json_t *entry)
{
    return json_object_get(json_object_get(run, "datasets"), string_or_empty(entry, "dataset"));
}

bool stored_run_read(struct arena *arena, const json_t *run, const bool *accepted,
                     struct run_results *results)
{
    json_t *entries = json_object_get(run, "results");
    struct result *list = ARENA_NEW(arena, struct result, json_object_size(entries));
    *results = (struct run_results){.id = json_string_at(run, "id"), .results = list};
    const char *key;
    json_t *entry;
    json_object_foreach (list ? entries : NULL, key, entry) {
        struct result *result = &list[results->count++];
        if (!stored_result_read(arena, entry, stored_result_dataset(run, entry), accepted,
                                result)) {
            return false;
        }
        result->key = key;
    }
    return list != NULL;
}

static json_t *parse_value(struct arena *arena, struct json_cursor *cursor)
{
    struct text raw;
    return cursor_raw(cursor, &raw)
               ? json_owned_by(arena, json_loadb(raw.data, raw.size, JSON_DECODE_ANY, NULL))
               : NULL;
}

static void free_classes_and_groups(json_t *entry)
{
    const char *name;
    json_t *member;
    json_object_del(entry, "classes");
    json_object_foreach (json_object_get(entry, "slices"), name, member) {
        json_object_del(member, "groups");
    }
    json_object_foreach (json_object_get(entry, "variants"), name, member) {
        free_classes_and_groups(member);
    }
}

/* A tree of a whole run takes many times the size of its text, so only one result's is held. */
static bool read_results(struct arena *arena, struct json_cursor *cursor, const bool *accepted,
                         struct run_results *run)
{
    size_t capacity = 0;
    cursor_enter_object(cursor);
    for (struct text key; cursor_next_key(cursor, &key);) {
        const char *own_key = text_copy(arena, key).data;
        json_t *entry = parse_value(arena, cursor);
        if (!own_key || !entry || !ARRAY_RESERVE(arena, run->results, capacity, run->count + 1) ||
            !stored_result_read(arena, entry, NULL, accepted, &run->results[run->count])) {
            return false;
        }
        run->results[run->count++].key = own_key;
        free_classes_and_groups(entry);
    }
    return true;
}

bool stored_run_parse(struct arena *arena, struct json_cursor *cursor, const bool *accepted,
                      struct run_results *run)
{
    const json_t *id = NULL;
    const json_t *datasets = NULL;
    const json_t *codes = NULL;
    *run = (struct run_results){0};
    bool ok = cursor_enter_object(cursor);
    for (struct text key; ok && cursor_next_key(cursor, &key);) {
        const json_t **kept = text_is(key, "id")         ? &id
                              : text_is(key, "datasets") ? &datasets
                              : text_is(key, "accept")   ? &codes
                                                         : NULL;
        if (kept) {
            *kept = parse_value(arena, cursor);
            ok = *kept != NULL;
        } else {
            ok = text_is(key, "results") ? read_results(arena, cursor, accepted, run)
                                         : cursor_skip(cursor);
        }
    }
    run->id = json_string_value(id);
    for (size_t i = 0; i < run->count; i++) {
        read_coverage(json_object_get(datasets, run->results[i].dataset), &run->results[i]);
    }
    for (size_t i = 0; i < json_array_size(codes); i++) {
        const char *name = json_string_value(json_array_get(codes, i));
        enum warning_code code = warning_find(name ? name : "");
        if (code < WARNING_CODE_COUNT) {
            run->accepted[code] = true;
        }
    }
    return ok && !cursor->failed;
}
