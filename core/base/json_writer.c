#include "core/base/json_writer.h"

#include <math.h>

#include "core/base/number.h"

/* No complete value ends with any of these bytes, so the buffer itself is all the state needed. */
static void add_comma(struct buffer *out)
{
    const int last = out->size > 0 ? out->data[out->size - 1] : '\n';
    if (last != '{' && last != '[' && last != ':' && last != '\n') {
        buffer_append(out, TEXT(","));
    }
}

void json_add_key(struct buffer *out, struct text key)
{
    add_comma(out);
    json_write_text(out, key);
    buffer_append(out, TEXT(":"));
}

static void begin_value(struct buffer *out, const char *key)
{
    add_comma(out);
    if (key) {
        buffer_append(out, TEXT("\""));
        buffer_puts(out, key);
        buffer_append(out, TEXT("\":"));
    }
}

void json_add_raw(struct buffer *out, const char *key, struct text json)
{
    begin_value(out, key);
    buffer_append(out, json);
}

void json_begin_object(struct buffer *out, const char *key)
{
    json_add_raw(out, key, TEXT("{"));
}

void json_end_object(struct buffer *out)
{
    buffer_append(out, TEXT("}"));
}

void json_begin_array(struct buffer *out, const char *key)
{
    json_add_raw(out, key, TEXT("["));
}

void json_end_array(struct buffer *out)
{
    buffer_append(out, TEXT("]"));
}

void json_add_text(struct buffer *out, const char *key, struct text text)
{
    begin_value(out, key);
    json_write_text(out, text);
}

void json_add_string(struct buffer *out, const char *key, const char *string)
{
    if (string) {
        json_add_text(out, key, text_of(string));
    } else {
        json_add_raw(out, key, TEXT("null"));
    }
}

void json_add_joined(struct buffer *out, const char *key, const char *const *parts)
{
    json_add_raw(out, key, TEXT("\""));
    for (; *parts; parts++) {
        json_write_escaped(out, text_of(*parts));
    }
    buffer_append(out, TEXT("\""));
}

void json_add_base64(struct buffer *out, const char *key, struct text bytes)
{
    json_add_raw(out, key, TEXT("\""));
    buffer_base64(out, bytes);
    buffer_append(out, TEXT("\""));
}

void json_add_integer(struct buffer *out, const char *key, int64_t value)
{
    char digits[24];
    char *const end = digits + sizeof digits;
    char *first = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (value < 0) {
        *--first = '-';
    }
    json_add_raw(out, key, text_between(first, end));
}

void json_add_bool(struct buffer *out, const char *key, bool value)
{
    json_add_raw(out, key, value ? TEXT("true") : TEXT("false"));
}

void json_add_number(struct buffer *out, const char *key, double value)
{
    if (fabs(value) < 0x1p53 && value == trunc(value)) {
        json_add_integer(out, key, (int64_t)value);
    } else if (isfinite(value)) {
        const struct number_text number = number_exact(value);
        json_add_raw(out, key, text_of(number.text));
    } else {
        json_add_raw(out, key, TEXT("null"));
    }
}

void json_add_rounded(struct buffer *out, const char *key, double value, int digits)
{
    begin_value(out, key);
    buffer_printf(out, "%.*g", digits, value);
}

void json_add_value(struct buffer *out, const char *key, json_t *value)
{
    begin_value(out, key);
    json_write(out, value, 0);
    json_decref(value);
}

void json_add_members(struct buffer *out, struct text object)
{
    if (object.size > 2) {
        json_add_raw(out, NULL, (struct text){object.data + 1, object.size - 2});
    }
}
