#include "core/data/class_names.h"

#include <stdlib.h>
#include <unicase.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

const struct option letter_case_option = {
    .name = "letter_case",
    .type = OPTION_CHOICE,
    .help = "Whether classes or groups that differ only in letter case or spacing are one or two. "
            "Until it is set, they are an error.",
    .choices = STRINGS("ignore", "distinct"),
};

enum {
    CLASS_LIST_LIMIT = 100000
};

static const char *check_classes(const json_t *names)
{
    json_t *seen = json_object();
    size_t index;
    json_t *name;
    json_array_foreach (names, index, name) {
        if (json_string_length(name) > 0) {
            json_object_set_new(seen, json_string_value(name), json_null());
        }
    }
    size_t distinct = json_object_size(seen);
    json_decref(seen);
    bool valid = distinct > 0 && distinct == json_array_size(names) && distinct <= CLASS_LIST_LIMIT;
    return valid ? NULL : "a list of distinct class names, in the order of their indexes";
}

const struct option classes_option = {
    .name = "classes",
    .type = OPTION_JSON,
    .help = "The names of the classes that YOLO, VOC, per-image rows and lists of scores give by "
            "index, from 0.",
    .schema = "{\"type\": \"array\", \"minItems\": 1, \"uniqueItems\": true, "
              "\"items\": {\"type\": \"string\", \"minLength\": 1}}",
    .check = check_classes,
};

static const char *check_label_map(const json_t *map)
{
    static const char expected[] =
        "an object from the model's labels to the truth's class ids or names, such as {\"0\": 1}";
    const char *label;
    json_t *target;
    json_object_foreach ((json_t *)map, label, target) {
        if (!json_is_integer(target) && json_string_length(target) == 0) {
            return expected;
        }
    }
    return json_is_object(map) ? NULL : expected;
}

const struct option label_map_option = {
    .name = "label_map",
    .type = OPTION_JSON,
    .fallback = "null",
    .help =
        "From a prediction's label (a name, or an id as text) to the truth's category id, class "
        "index or class name. It is applied once, and unlisted labels pass through. A metric's "
        "own map replaces the dataset's.",
    .schema = "{\"type\": [\"object\", \"null\"], "
              "\"additionalProperties\": {\"type\": [\"integer\", \"string\"]}}",
    .check = check_label_map,
};

/* Moves a result of libunistring's into the arena. */
static struct text move_to_arena(struct arena *arena, uint8_t *result, size_t size)
{
    struct text copy = {0};
    if (result) {
        copy = text_copy(arena, (struct text){(const char *)result, size});
    }
    free(result);
    return copy;
}

struct text class_name_fold_case(struct arena *arena, struct text name)
{
    size_t size = 0;
    uint8_t *folded = u8_casefold((const uint8_t *)name.data, name.size, NULL, NULL, NULL, &size);
    return move_to_arena(arena, folded, size);
}

/* In place: drops invisible characters and a word's final full stop, and makes each run of white
 * space one space. */
static size_t collapse_spaces(uint8_t *text, size_t size)
{
    size_t kept = 0;
    for (size_t at = 0, length; at < size; at += length) {
        ucs4_t character;
        length = (size_t)u8_mbtouc(&character, text + at, size - at);
        if (uc_is_property_white_space(character)) {
            if (kept && text[kept - 1] != ' ') {
                text[kept++] = ' ';
            }
        } else if (!uc_is_property_default_ignorable_code_point(character)) {
            memmove(text + kept, text + at, length);
            kept += length;
        }
    }
    kept -= kept && text[kept - 1] == ' ';
    return kept - (kept > 1 && text[kept - 1] == '.' && text[kept - 2] >= 'a');
}

struct text class_name_key(struct arena *arena, struct text name, bool loose)
{
    name = text_trim(name);
    bool is_own_key = !loose || !text_ends_with_any_case(name, ".");
    for (size_t i = 0; i < name.size; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        is_own_key &= byte < 0x80 && !(loose && (byte <= ' ' || ascii_lower((char)byte) != byte));
    }
    if (is_own_key || text_utf8_prefix(name) < name.size) {
        return name;
    }
    const uint8_t *bytes = (const uint8_t *)name.data;
    size_t size = 0;
    uint8_t *key = loose ? u8_casefold(bytes, name.size, NULL, UNINORM_NFKC, NULL, &size)
                         : u8_normalize(UNINORM_NFC, bytes, name.size, NULL, &size);
    return move_to_arena(arena, key, key && loose ? collapse_spaces(key, size) : size);
}

static bool check_same(const struct class_names *names, struct text known, struct text name,
                       struct error *error)
{
    if (names->letter_case != CASE_UNSTATED || text_equal(known, name)) {
        return true;
    }
    struct text known_key = class_name_key(names->keys.arena, known, false);
    struct text key = class_name_key(names->keys.arena, name, false);
    if (!known_key.data || !key.data) {
        return FAIL_MEMORY(error);
    }
    return text_equal(known_key, key) || FAIL(error,
                                              "\"%.*s\" and \"%.*s\" differ only in letter case, "
                                              "spacing or a full stop: set \"letter_case\" "
                                              "to \"ignore\" or \"distinct\"",
                                              TEXT_ARGS(known), TEXT_ARGS(name));
}

static struct text key_of(const struct class_names *names, struct text name)
{
    return class_name_key(names->keys.arena, name, names->letter_case != CASE_DISTINCT);
}

bool class_names_add(struct class_names *names, struct text name, uint32_t *index,
                     struct error *error)
{
    size_t count = names->keys.count;
    struct text key = key_of(names, name);
    if (!key.data || !ARRAY_RESERVE(names->keys.arena, names->names, names->capacity, count + 1) ||
        (*index = intern_add(&names->keys, key)) == INTERN_NONE) {
        return FAIL_MEMORY(error);
    }
    if (*index == count) {
        names->names[count] = name;
    }
    return check_same(names, names->names[*index], name, error);
}

bool class_names_find(const struct class_names *names, struct text name, uint32_t *index,
                      struct error *error)
{
    struct text key = key_of(names, name);
    if (!key.data) {
        return FAIL_MEMORY(error);
    }
    *index = intern_find(&names->keys, key);
    return *index == INTERN_NONE || check_same(names, names->names[*index], name, error);
}
