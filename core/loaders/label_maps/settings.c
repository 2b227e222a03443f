#include "core/loaders/label_maps/settings.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/intern.h"

enum {
    DEFAULT_IGNORE_INDEX = 255
};

/* False unless the key is a pixel value, written without a sign or leading zeros. */
static bool value_of_key(const char *key, uint32_t *value)
{
    size_t digits = strspn(key, "0123456789");
    unsigned long number = strtoul(key, NULL, 10);
    *value = (uint32_t)number;
    return digits > 0 && !key[digits] && (key[0] != '0' || digits == 1) &&
           number < LABEL_VALUE_COUNT;
}

static const char *check_classes(const json_t *classes)
{
    bool ok = json_array_size(classes) + json_object_size(classes) > 0 &&
              json_array_size(classes) <= LABEL_VALUE_COUNT;
    for (size_t i = 0; i < json_array_size(classes); i++) {
        ok &= json_string_length(json_array_get(classes, i)) > 0;
    }
    const char *key;
    json_t *name;
    json_object_foreach ((json_t *)classes, key, name) {
        uint32_t value;
        ok &= value_of_key(key, &value) && json_string_length(name) > 0;
    }
    return ok ? NULL : "a list of names by pixel value, or an object such as {\"255\": \"crack\"}";
}

static const char *check_label_map(const json_t *map)
{
    bool ok = json_is_object(map);
    const char *key;
    json_t *target;
    json_object_foreach ((json_t *)map, key, target) {
        uint32_t value;
        json_int_t number = json_is_integer(target) ? json_integer_value(target) : -1;
        ok &= value_of_key(key, &value) &&
              (json_string_length(target) > 0 || (number >= 0 && number < LABEL_VALUE_COUNT));
    }
    return ok ? NULL
              : "an object from predicted pixel values to the truth's values or class names, such "
                "as {\"255\": 1}";
}

static const struct option CLASSES = {
    .name = "classes",
    .type = OPTION_JSON,
    .help = "The classes' names, by pixel value.",
    .schema = "{\"type\": [\"array\", \"object\"]}",
    .check = check_classes,
};

static const struct option LABEL_MAP = {
    .name = "label_map",
    .type = OPTION_JSON,
    .help = "From a predicted pixel value to the truth's value or class name. Values that are not "
            "listed stay as they are.",
    .schema = "{\"type\": \"object\"}",
    .check = check_label_map,
};

static const struct option IGNORE_INDEX = {
    .name = "ignore_index",
    .type = OPTION_INTEGER,
    .help = "True pixels of this value are not scored. The default is 255, and null scores every "
            "pixel.",
    .max = LABEL_VALUE_COUNT - 1,
};

const struct option *const label_settings_options[] = {&CLASSES, &LABEL_MAP, &IGNORE_INDEX, NULL};

struct text label_settings_name(const struct label_settings *settings, uint32_t value)
{
    char key[16];
    snprintf(key, sizeof key, "%u", value);
    return json_text(json_is_array(settings->classes) ? json_array_get(settings->classes, value)
                                                      : json_object_get(settings->classes, key));
}

struct named_values {
    struct intern names;
    uint16_t *values; /* by index in `names` */
};

static bool add_name(struct named_values *named, const json_t *name, uint32_t value,
                     struct error *error)
{
    size_t known = named->names.count;
    uint32_t index = intern_add(&named->names, json_text(name));
    if (index == INTERN_NONE) {
        return FAIL_MEMORY(error);
    }
    named->values[index] = (uint16_t)value;
    return index == known ||
           FAIL(error, "classes has the name \"%.*s\" twice", TEXT_ARGS(json_text(name)));
}

static bool index_names(struct arena *arena, const json_t *classes, struct named_values *named,
                        struct error *error)
{
    size_t count = json_array_size(classes) + json_object_size(classes);
    *named = (struct named_values){{.arena = arena}, ARENA_NEW(arena, uint16_t, count)};
    bool ok = named->values || FAIL_MEMORY(error);
    for (uint32_t value = 0; ok && value < json_array_size(classes); value++) {
        ok = add_name(named, json_array_get(classes, value), value, error);
    }
    const char *key;
    json_t *name;
    json_object_foreach ((json_t *)classes, key, name) {
        uint32_t value;
        ok = ok && value_of_key(key, &value) && add_name(named, name, value, error);
    }
    return ok;
}

static bool read_label_map(struct arena *arena, const struct named_values *named,
                           struct label_settings *settings, struct error *error)
{
    settings->renamed = ARENA_NEW(arena, uint16_t, LABEL_VALUE_COUNT);
    if (!settings->renamed) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t value = 0; value < LABEL_VALUE_COUNT; value++) {
        settings->renamed[value] = (uint16_t)value;
    }
    const char *key;
    json_t *target;
    json_object_foreach ((json_t *)settings->label_map, key, target) {
        uint32_t to = (uint32_t)json_integer_value(target);
        if (json_is_string(target)) {
            uint32_t index = intern_find(&named->names, json_text(target));
            if (index != INTERN_NONE) {
                to = named->values[index];
            } else if (!value_of_key(json_string_value(target), &to)) {
                return FAIL(error, "label_map leads to \"%.*s\", which is not in \"classes\"",
                            TEXT_ARGS(json_text(target)));
            }
        }
        uint32_t from;
        value_of_key(key, &from);
        settings->renamed[from] = (uint16_t)to;
    }
    return true;
}

bool label_settings_read(struct arena *arena, const struct config *options,
                         struct label_settings *settings, struct error *error)
{
    const struct option_value *ignore = config_get(options, &IGNORE_INDEX);
    *settings = (struct label_settings){
        .ignore_index = ignore->given     ? (uint32_t)ignore->number
                        : ignore->is_null ? LABEL_IGNORED
                                          : DEFAULT_IGNORE_INDEX,
        .states_ignore_index = ignore->given || ignore->is_null,
        .classes = config_get(options, &CLASSES)->json,
        .label_map = config_get(options, &LABEL_MAP)->json,
    };
    struct text ignored = label_settings_name(settings, DEFAULT_IGNORE_INDEX);
    if (ignored.data && !settings->states_ignore_index) {
        return FAIL(error,
                    "classes calls the value 255 \"%.*s\", but 255 is ignored by default: set "
                    "\"ignore_index\" to null to score it, or to 255 to ignore it",
                    TEXT_ARGS(ignored));
    }
    struct named_values named;
    return index_names(arena, settings->classes, &named, error) &&
           (!settings->label_map || read_label_map(arena, &named, settings, error));
}
