/* Parses the settings of a JSON object from a list of `struct option`. Each option is declared
 * once, and its validation, default, protocol entry, JSON Schema and manual text all come from that
 * declaration. Its value is looked up by the declaration's address. */
#pragma once

#include <stdint.h>

#include "core/base/validation.h"

enum option_type {
    OPTION_NUMBER,
    OPTION_INTEGER,
    OPTION_BOOLEAN,
    OPTION_CHOICE,
    OPTION_STRING,
    OPTION_LABEL,    /* a string, number or boolean that names a class; read as `text` */
    OPTION_TIME,     /* ISO 8601 or an epoch number; read as `microseconds` */
    OPTION_DURATION, /* "8h"; read as `microseconds` */
    OPTION_JSON      /* any shape, validated by `check` and described by `schema` */
};

struct option_value {
    bool given;    /* stated in the request, and not null */
    bool is_null;  /* stated as null */
    double number; /* numbers, integers, and booleans as 0 or 1 */
    int choice;    /* the index in `choices`; -1 if there is no default and none was given */
    int64_t microseconds;
    const char *text;   /* strings, labels and choices; NULL if unset */
    const json_t *json; /* as written; NULL unless given */
};

struct option {
    const char *name;
    enum option_type type;
    const char *help;
    const char *fallback; /* the default as JSON text, such as "0.5" or "\"8h\""; NULL: none */
    bool required;
    double min, max;            /* inclusive; no range when both are 0 */
    bool above_min;             /* `min` itself is refused */
    const char *const *choices; /* ends with NULL */
    const char *schema;         /* JSON Schema text, for OPTION_JSON */
    /* Optional further check: NULL if the value is fine, else what was expected. */
    const char *(*check)(const json_t *value);
    /* The option's final value depends on the data. The run's config then shows the value that the
     * metric put in its protocol, so that runs are compared by what was really computed. */
    bool is_resolved;
};

/* Lists that end with NULL, for use at file scope. */
#define OPTIONS(...) ((const struct option *const[]){__VA_ARGS__, NULL})
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The values of one list of options. */
struct config {
    const struct option *const *options;
    struct option_value *values;
    size_t count;
};

/* Reads `options` (or NULL) from `object` (or NULL) and fills in defaults. Other keys are left
 * alone. The config borrows from `object`. Returns false if it added an error. */
bool config_parse(struct config *config, const struct option *const *options, const json_t *object,
                  const struct place *place, struct validation *validation);

/* Adds an error, with the nearest name, for each key of `object` that is in none of `lists` (which
 * has `list_count` entries, any of them NULL) and not among `other_keys` (or NULL). */
void options_refuse_unknown(const json_t *object, const struct option *const *const *lists,
                            size_t list_count, const char *const *other_keys,
                            const struct place *place, struct validation *validation);

/* An option that is not in the config's list reads as unset. */
const struct option_value *config_get(const struct config *config, const struct option *option);

static inline double config_number(const struct config *config, const struct option *option)
{
    return config_get(config, option)->number;
}

static inline double config_number_or(const struct config *config, const struct option *option,
                                      double unless_given)
{
    const struct option_value *value = config_get(config, option);
    return value->given ? value->number : unless_given;
}

static inline bool config_flag(const struct config *config, const struct option *option)
{
    return config_get(config, option)->number != 0;
}

static inline int config_choice(const struct config *config, const struct option *option)
{
    return config_get(config, option)->choice;
}

/* For two configs of one list of options. */
bool config_equal(const struct config *a, const struct config *b);

/* Every option's value, defaults included; null where it is unset. */
json_t *config_to_json(const struct config *config);

json_t *option_to_schema(const struct option *option);
