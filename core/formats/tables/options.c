#include "core/formats/tables/options.h"

enum {
    KEY_COLUMN_LIMIT = 16
};

static bool is_list_of_names(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_is_string(json_array_get(list, i))) {
            return false;
        }
    }
    return json_array_size(list) > 0 && json_array_size(list) <= KEY_COLUMN_LIMIT;
}

/* A name may be empty: pandas' index column has no name, and an empty prefix selects columns that
 * are named by just a class or a quantile level. */
static const char *check_columns(const json_t *value)
{
    static const char *const expected =
        "an object that gives each role a column's name, or \"id\" a list of up to 16";
    const char *role;
    const json_t *name;
    json_object_foreach ((json_t *)value, role, name) {
        if (!json_is_string(name) && !(strcmp(role, "id") == 0 && is_list_of_names(name))) {
            return expected;
        }
    }
    return json_is_object(value) ? NULL : expected;
}

const struct option columns_option = {
    .name = "columns",
    .type = OPTION_JSON,
    .help = "The column that plays each role, where it does not have the role's name. \"id\" may "
            "be a list of columns.",
    .schema = "{\"type\": \"object\", \"additionalProperties\": {\"type\": [\"string\", \"array\"],"
              " \"items\": {\"type\": \"string\"}}}",
    .check = check_columns,
};

const json_t *columns_entry(const struct config *options, const char *role)
{
    return json_object_get(config_get(options, &columns_option)->json, role);
}

const char *columns_mapped_name(const struct config *options, const char *role)
{
    return json_string_value(columns_entry(options, role));
}

const struct option header_option = {
    .name = "header",
    .type = OPTION_BOOLEAN,
    .help = "Whether delimited text or a sheet has a header. Without one, the columns are named 1, "
            "2 and so on.",
};

static const char *check_delimiter(const json_t *value)
{
    const char *text = json_string_value(value);
    bool one = json_string_length(value) == 1 && !strchr("\"\r\n", text[0]);
    return one || strcmp(text, "tab") == 0 ? NULL : "one character, such as \";\", or \"tab\"";
}

const struct option delimiter_option = {
    .name = "delimiter",
    .type = OPTION_STRING,
    .help = "The character between the fields of delimited text, or \"tab\". By default a comma, "
            "semicolon, tab or bar, as the header shows.",
    .check = check_delimiter,
};

const struct option encoding_option = {
    .name = "encoding",
    .type = OPTION_STRING,
    .help = "The encoding of delimited text that is not UTF-8, such as windows-1252 or UTF-16.",
};

const struct option decimal_option = {
    .name = "decimal",
    .type = OPTION_CHOICE,
    .help = "The decimal mark. Needed only where no cell shows whether 1,234 is above a thousand.",
    .choices = STRINGS(".", ","),
};

const struct option sheet_option = {
    .name = "sheet",
    .type = OPTION_STRING,
    .help = "The name of the workbook's sheet to read. Needed only if several sheets have rows.",
};
