/* Helpers around jansson: getters, builders that need one check at their end, and the writer. */
#pragma once

#include <jansson.h>

#include "core/base/buffer.h"

/* The member, or NULL if it is absent or null. */
static inline json_t *json_member(const json_t *object, const char *key)
{
    json_t *member = json_object_get(object, key);
    return json_is_null(member) ? NULL : member;
}

/* NULL unless `object` has a string under that key. */
static inline const char *json_string_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Borrowed; its data is NULL unless the value is a string. */
static inline struct text json_text(const json_t *string)
{
    return (struct text){json_string_value(string), json_string_length(string)};
}

/* null for NaN and infinity. */
json_t *json_of_number(double value);

/* An integer if the value is whole, as counts are unless rows are weighted. */
json_t *json_of_count(double value);

/* Invalid UTF-8 and NUL bytes become U+FFFD. json_of_string(NULL) is null. */
json_t *json_of_text(struct text text);
json_t *json_of_string(const char *string);

/* An array of a list that ends with NULL, or of none. */
json_t *json_of_strings(const char *const *strings);

/* These take the value's reference. On any failure, a NULL value included, they free the container
 * and leave it NULL, so that a builder checks once, at its end, and never returns half a value. */
void json_put(json_t **object, const char *key, json_t *value);
void json_put_text_key(json_t **object, struct text key, json_t *value);
void json_push(json_t **array, json_t *value);

/* Sets a key that came from users' data, repaired likewise. Takes the value's reference. */
bool json_set_text_key(json_t *object, struct text key, json_t *value);

/* Hands the value's reference to the arena. Returns the value, or NULL on any failure. */
json_t *json_owned_by(struct arena *arena, json_t *value);

/* An upper bound on the bytes that valid UTF-8 takes as a JSON string. */
size_t json_text_size(struct text text);

/* The one way that JSON leaves the program. An `indent` of 0 is compact. */
void json_write(struct buffer *out, const json_t *value, int indent);

/* Writes users' text as a JSON string, repaired as by json_of_text(). */
void json_write_text(struct buffer *out, struct text text);

/* The same without the quotes around it. */
void json_write_escaped(struct buffer *out, struct text text);
