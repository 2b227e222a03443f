#include "core/base/option.h"

#include <assert.h>
#include <math.h>

#include "core/base/number.h"
#include "core/base/timestamp.h"

static const struct option_value UNSET = {.choice = -1};

static bool has_range(const struct option *option)
{
    return option->min != 0 || option->max != 0;
}

static bool read_number(const struct option *option, const json_t *json, double *number)
{
    *number = json_number_value(json);
    if (!json_is_number(json) || (option->type == OPTION_INTEGER &&
                                  (*number != trunc(*number) || fabs(*number) >= 0x1p53))) {
        return false;
    }
    return !has_range(option) ||
           (*number <= option->max &&
            (option->above_min ? *number > option->min : *number >= option->min));
}

static bool read_choice(const struct option *option, struct option_value *value)
{
    for (int i = 0; value->text && option->choices[i]; i++) {
        if (strcmp(value->text, option->choices[i]) == 0) {
            value->choice = i;
            return true;
        }
    }
    return false;
}

static bool read_label(const json_t *json, struct option_value *value,
                       struct validation *validation)
{
    if (json_is_boolean(json)) {
        value->text = json_is_true(json) ? "true" : "false";
    } else if (json_is_number(json)) {
        value->text =
            json_is_integer(json)
                ? arena_printf(validation->arena, "%" JSON_INTEGER_FORMAT, json_integer_value(json))
                : arena_printf(validation->arena, "%s", number_exact(json_real_value(json)).text);
        validation->out_of_memory |= !value->text;
    }
    return value->text != NULL;
}

static bool read_time(const json_t *json, struct option_value *value)
{
    double number = json_number_value(json);
    if (json_is_number(json)) {
        return timestamp_of_epoch(number, number, &value->microseconds);
    }
    return value->text && timestamp_parse(text_of(value->text), &value->microseconds);
}

static bool read_value(const struct option *option, const json_t *json, struct option_value *value,
                       struct validation *validation)
{
    value->text = json_string_value(json);
    switch (option->type) {
    case OPTION_NUMBER:
    case OPTION_INTEGER:
        return read_number(option, json, &value->number);
    case OPTION_BOOLEAN:
        value->number = json_is_true(json);
        return json_is_boolean(json);
    case OPTION_CHOICE:
        return read_choice(option, value);
    case OPTION_STRING:
        return value->text && value->text[0];
    case OPTION_LABEL:
        return read_label(json, value, validation);
    case OPTION_TIME:
        return read_time(json, value);
    case OPTION_DURATION:
        return value->text && duration_parse(text_of(value->text), &value->microseconds);
    case OPTION_JSON:
        break;
    }
    return true;
}

static void describe_expected(struct buffer *out, const struct option *option)
{
    static const char *const kinds[] = {
        [OPTION_NUMBER] = "a number",
        [OPTION_INTEGER] = "a whole number",
        [OPTION_BOOLEAN] = "true or false",
        [OPTION_CHOICE] = "one of",
        [OPTION_STRING] = "a string that is not empty",
        [OPTION_LABEL] = "a string, a number or a boolean",
        [OPTION_TIME] = "a time such as \"2025-05-01T09:00:00Z\", or an epoch number",
        [OPTION_DURATION] = "a duration such as \"30s\", \"15m\", \"8h\" or \"1d\"",
        [OPTION_JSON] = "JSON",
    };
    buffer_puts(out, kinds[option->type]);
    for (size_t i = 0; option->type == OPTION_CHOICE && option->choices[i]; i++) {
        buffer_printf(out, "%s \"%s\"", i ? "," : "", option->choices[i]);
    }
    if (has_range(option) && isfinite(option->min)) {
        buffer_printf(out, " %s %s", option->above_min ? "above" : "from",
                      number_exact(option->min).text);
    }
    if (has_range(option) && isfinite(option->max)) {
        buffer_printf(out, " up to %s", number_exact(option->max).text);
    }
}

static void parse_given(const struct option *option, const json_t *json, struct option_value *value,
                        const struct place *place, struct validation *validation)
{
    value->given = true;
    value->json = json;
    struct buffer expected = {.arena = validation->arena};
    if (!read_value(option, json, value, validation)) {
        describe_expected(&expected, option);
    } else {
        const char *complaint = option->check ? option->check(json) : NULL;
        if (!complaint) {
            return;
        }
        buffer_puts(&expected, complaint);
    }
    validation_error(validation, PLACE_KEY(place, option->name), "%s: expected %s", option->name,
                     buffer_text(&expected).data);
}

static json_t *load_fallback(const struct option *option)
{
    return option->fallback ? json_loads(option->fallback, JSON_DECODE_ANY, NULL) : json_null();
}

static void parse_fallback(const struct option *option, struct option_value *value,
                           struct validation *validation)
{
    const json_t *json = json_owned_by(validation->arena, load_fallback(option));
    if (!json || (!json_is_null(json) && !read_value(option, json, value, validation))) {
        assert(!json || validation->out_of_memory);
        validation_out_of_memory(validation);
    }
}

bool config_parse(struct config *config, const struct option *const *options, const json_t *object,
                  const struct place *place, struct validation *validation)
{
    size_t errors_before = validation->count;
    size_t count = 0;
    while (options && options[count]) {
        count++;
    }
    *config = (struct config){options, ARENA_NEW(validation->arena, struct option_value, count), 0};
    if (!config->values) {
        validation_out_of_memory(validation);
        return false;
    }
    for (; config->count < count; config->count++) {
        const struct option *option = options[config->count];
        struct option_value *value = &config->values[config->count];
        const json_t *json = json_object_get(object, option->name);
        *value = UNSET;
        value->is_null = json_is_null(json);
        if (json && !json_is_null(json)) {
            parse_given(option, json, value, place, validation);
        } else if (option->required) {
            validation_error(validation, PLACE_KEY(place, option->name), "%s is required: %s",
                             option->name, option->help);
        } else if (option->fallback) {
            parse_fallback(option, value, validation);
        }
    }
    return validation->count == errors_before;
}

static bool is_known_key(const char *key, const struct option *const *const *lists,
                         size_t list_count, const char *const *other_keys)
{
    for (size_t list = 0; list < list_count; list++) {
        for (size_t i = 0; lists[list] && lists[list][i]; i++) {
            if (strcmp(key, lists[list][i]->name) == 0) {
                return true;
            }
        }
    }
    return text_is_among(text_of(key), other_keys);
}

void options_refuse_unknown(const json_t *object, const struct option *const *const *lists,
                            size_t list_count, const char *const *other_keys,
                            const struct place *place, struct validation *validation)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)object, key, member) {
        if (is_known_key(key, lists, list_count, other_keys)) {
            continue;
        }
        struct suggestion suggestion = {.typed = key};
        for (size_t i = 0; other_keys && other_keys[i]; i++) {
            suggestion_offer(&suggestion, other_keys[i]);
        }
        for (size_t list = 0; list < list_count; list++) {
            for (size_t i = 0; lists[list] && lists[list][i]; i++) {
                suggestion_offer(&suggestion, lists[list][i]->name);
            }
        }
        validation_error_unknown(validation, PLACE_KEY(place, key), "field", &suggestion);
    }
}

const struct option_value *config_get(const struct config *config, const struct option *option)
{
    for (size_t i = 0; i < config->count; i++) {
        if (config->options[i] == option) {
            return &config->values[i];
        }
    }
    return &UNSET;
}

bool config_equal(const struct config *a, const struct config *b)
{
    for (size_t i = 0; i < a->count; i++) {
        const struct option_value *left = &a->values[i];
        const struct option_value *right = &b->values[i];
        bool is_scalar = a->options[i]->fallback && a->options[i]->type <= OPTION_CHOICE;
        if (is_scalar ? left->number != right->number || left->choice != right->choice
                      : (left->given || right->given) && !json_equal(left->json, right->json)) {
            return false;
        }
    }
    return true;
}

/* 1 and 1.0 are the same setting, and must compare equal between runs. */
static json_t *value_to_json(const struct option *option, const struct option_value *value)
{
    bool is_set = value->given || (option->fallback && strcmp(option->fallback, "null") != 0);
    if (is_set && (option->type == OPTION_NUMBER || option->type == OPTION_INTEGER)) {
        return json_of_count(value->number);
    }
    return value->given ? json_deep_copy(value->json) : load_fallback(option);
}

json_t *config_to_json(const struct config *config)
{
    json_t *object = json_object();
    for (size_t i = 0; i < config->count; i++) {
        json_put(&object, config->options[i]->name,
                 value_to_json(config->options[i], &config->values[i]));
    }
    return object;
}

json_t *option_to_schema(const struct option *option)
{
    static const char *const types[] = {
        [OPTION_NUMBER] = "{\"type\": \"number\"}",
        [OPTION_INTEGER] = "{\"type\": \"integer\"}",
        [OPTION_BOOLEAN] = "{\"type\": \"boolean\"}",
        [OPTION_CHOICE] = "{\"type\": \"string\"}",
        [OPTION_STRING] = "{\"type\": \"string\"}",
        [OPTION_LABEL] = "{\"type\": [\"string\", \"number\", \"boolean\"]}",
        [OPTION_TIME] = "{\"type\": [\"string\", \"number\"]}",
        [OPTION_DURATION] = "{\"type\": \"string\", \"pattern\": \"[smhd]$\"}",
        [OPTION_JSON] = "{}",
    };
    json_t *schema = json_loads(option->schema ? option->schema : types[option->type], 0, NULL);
    json_put(&schema, "description", json_of_string(option->help));
    if (option->fallback) {
        json_put(&schema, "default", load_fallback(option));
    }
    if (option->type == OPTION_CHOICE) {
        json_put(&schema, "enum", json_of_strings(option->choices));
    }
    if (has_range(option) && isfinite(option->min)) {
        json_put(&schema, option->above_min ? "exclusiveMinimum" : "minimum",
                 json_of_count(option->min));
    }
    if (has_range(option) && isfinite(option->max)) {
        json_put(&schema, "maximum", json_of_count(option->max));
    }
    return schema;
}
