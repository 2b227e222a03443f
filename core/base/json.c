#include "core/base/json.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "core/base/number.h"

json_t *json_of_number(double value)
{
    return isfinite(value) ? json_real(value + 0.0) : json_null();
}

json_t *json_of_count(double value)
{
    return fabs(value) <= 0x1p53 && value == trunc(value) ? json_integer((json_int_t)value)
                                                          : json_of_number(value);
}

static size_t clean_prefix(struct text text)
{
    return text.size ? strnlen(text.data, text_utf8_prefix(text)) : 0;
}

json_t *json_of_text(struct text text)
{
    static const char replacement[] = {'\xef', '\xbf', '\xbd'};
    if (clean_prefix(text) == text.size) {
        return json_stringn_nocheck(text.size ? text.data : "", text.size);
    }
    char *repaired = malloc(text.size * sizeof replacement + 1);
    if (!repaired) {
        return NULL;
    }
    size_t size = 0;
    for (size_t at = 0; at < text.size; at++) {
        size_t before_nul = strnlen(text.data + at, MIN(text.size - at, 256));
        size_t clean = text_utf8_prefix((struct text){text.data + at, before_nul});
        if (clean) {
            memcpy(repaired + size, text.data + at, clean);
            at += clean - 1;
        } else {
            memcpy(repaired + size, replacement, sizeof replacement);
        }
        size += clean ? clean : sizeof replacement;
    }
    json_t *string = json_stringn_nocheck(repaired, size);
    free(repaired);
    return string;
}

json_t *json_of_string(const char *string)
{
    return string ? json_of_text(text_of(string)) : json_null();
}

bool json_set_text_key(json_t *object, struct text key, json_t *value)
{
    json_t *repaired = json_of_text(key);
    bool set = json_object_set_new_nocheck(object, json_string_value(repaired), value) == 0;
    json_decref(repaired);
    return set;
}

static void keep_if(bool succeeded, json_t **container)
{
    if (!succeeded) {
        json_decref(*container);
        *container = NULL;
    }
}

void json_put(json_t **object, const char *key, json_t *value)
{
    keep_if(json_object_set_new(*object, key, value) == 0, object);
}

void json_put_text_key(json_t **object, struct text key, json_t *value)
{
    keep_if(json_set_text_key(*object, key, value), object);
}

void json_push(json_t **array, json_t *value)
{
    keep_if(json_array_append_new(*array, value) == 0, array);
}

json_t *json_of_strings(const char *const *strings)
{
    json_t *array = json_array();
    for (size_t i = 0; strings && strings[i]; i++) {
        json_push(&array, json_of_string(strings[i]));
    }
    return array;
}

static void release_json(void *value)
{
    json_decref(value);
}

json_t *json_owned_by(struct arena *arena, json_t *value)
{
    return value && arena_defer(arena, release_json, value) ? value : NULL;
}

static void write_escaped(struct buffer *out, const char *string, size_t size)
{
    size_t written = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)string[i];
        if (c >= ' ' && c != '"' && c != '\\') {
            continue;
        }
        buffer_append(out, (struct text){string + written, i - written});
        written = i + 1;
        if (c == '\n') {
            buffer_puts(out, "\\n");
        } else if (c < ' ') {
            buffer_printf(out, "\\u%04x", c);
        } else {
            buffer_append(out, (struct text){(const char[]){'\\', (char)c}, 2});
        }
    }
    buffer_append(out, (struct text){string + written, size - written});
}

static void write_string(struct buffer *out, const char *string, size_t size)
{
    buffer_append(out, TEXT("\""));
    write_escaped(out, string, size);
    buffer_append(out, TEXT("\""));
}

/* A whole real keeps its point, so that it is still a real when read back. */
static void write_real(struct buffer *out, double value)
{
    struct number_text number = number_exact(value);
    buffer_puts(out, number.text);
    if (!strpbrk(number.text, ".e")) {
        buffer_puts(out, ".0");
    }
}

static void write_break(struct buffer *out, int indent, int depth)
{
    if (indent) {
        buffer_printf(out, "\n%*s", indent * depth, "");
    }
}

static void write_value(struct buffer *out, const json_t *value, int indent, int depth);

static void write_object(struct buffer *out, const json_t *object, int indent, int depth)
{
    const char *key;
    json_t *member;
    size_t count = 0;
    buffer_puts(out, "{");
    json_object_foreach ((json_t *)object, key, member) {
        buffer_puts(out, count++ ? "," : "");
        write_break(out, indent, depth + 1);
        write_string(out, key, strlen(key));
        buffer_puts(out, indent ? ": " : ":");
        write_value(out, member, indent, depth + 1);
    }
    write_break(out, count ? indent : 0, depth);
    buffer_puts(out, "}");
}

/* A list of numbers, such as a point or a box, stays on one line. */
static void write_array(struct buffer *out, const json_t *array, int indent, int depth)
{
    size_t count = json_array_size(array);
    int breaks = count && !json_is_number(json_array_get(array, 0)) ? indent : 0;
    buffer_puts(out, "[");
    for (size_t i = 0; i < count; i++) {
        buffer_puts(out, i == 0 ? "" : indent && !breaks ? ", " : ",");
        write_break(out, breaks, depth + 1);
        write_value(out, json_array_get(array, i), indent, depth + 1);
    }
    write_break(out, breaks, depth);
    buffer_puts(out, "]");
}

static void write_value(struct buffer *out, const json_t *value, int indent, int depth)
{
    if (!value) {
        out->failed = true; /* an allocation failed where it was built */
    } else if (json_is_object(value)) {
        write_object(out, value, indent, depth);
    } else if (json_is_array(value)) {
        write_array(out, value, indent, depth);
    } else if (json_is_string(value)) {
        write_string(out, json_string_value(value), json_string_length(value));
    } else if (json_is_integer(value)) {
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        write_real(out, json_real_value(value));
    } else {
        buffer_puts(out, json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false");
    }
}

void json_write(struct buffer *out, const json_t *value, int indent)
{
    write_value(out, value, indent, 0);
}

void json_write_escaped(struct buffer *out, struct text text)
{
    if (clean_prefix(text) == text.size) {
        write_escaped(out, text.size ? text.data : "", text.size);
        return;
    }
    json_t *repaired = json_of_text(text);
    if (repaired) {
        write_escaped(out, json_string_value(repaired), json_string_length(repaired));
    } else {
        out->failed = true;
    }
    json_decref(repaired);
}

/* Keys and most values are short and need no escape, and are then written in one piece. */
void json_write_text(struct buffer *out, struct text text)
{
    char quoted[64] = {'"'};
    size_t plain = 0;
    for (; plain < text.size && plain < sizeof quoted - 2; plain++) {
        const unsigned char byte = (unsigned char)text.data[plain];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') {
            break;
        }
        quoted[plain + 1] = (char)byte;
    }
    if (plain == text.size) {
        quoted[plain + 1] = '"';
        buffer_append(out, (struct text){quoted, plain + 2});
        return;
    }
    buffer_append(out, TEXT("\""));
    json_write_escaped(out, text);
    buffer_append(out, TEXT("\""));
}

size_t json_text_size(struct text text)
{
    size_t size = text.size + 2;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        size += byte < ' ' ? 5 : byte == '"' || byte == '\\';
    }
    return size;
}
