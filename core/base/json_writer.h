/* Writes compact JSON straight into a buffer, without building a tree.
 *
 * Each function adds one value, and the comma before it if one is needed. `key` is the member's
 * name inside an object, and NULL inside an array or at the top level. It is written as it is, so a
 * name from users' data needs json_add_key(). A value that follows a
 * newline gets no comma, so the same calls write JSON Lines. Failures stick to the buffer. */
#pragma once

#include <stdint.h>

#include "core/base/json.h"

void json_begin_object(struct buffer *out, const char *key);
void json_end_object(struct buffer *out);
void json_begin_array(struct buffer *out, const char *key);
void json_end_array(struct buffer *out);

/* Starts a member whose name comes from users' data. Add its value next, with a NULL key. */
void json_add_key(struct buffer *out, struct text key);

/* Invalid UTF-8 is repaired as by json_of_text(). A NULL string is written as null. */
void json_add_text(struct buffer *out, const char *key, struct text text);
void json_add_string(struct buffer *out, const char *key, const char *string);

/* One string made of several, in a list that ends with NULL. */
void json_add_joined(struct buffer *out, const char *key, const char *const *parts);

/* A string that holds the bytes in base64. */
void json_add_base64(struct buffer *out, const char *key, struct text bytes);

void json_add_integer(struct buffer *out, const char *key, int64_t value);
void json_add_bool(struct buffer *out, const char *key, bool value);

/* NaN and infinity are written as null. */
void json_add_number(struct buffer *out, const char *key, double value);

/* A finite number, to that many significant digits. */
void json_add_rounded(struct buffer *out, const char *key, double value, int digits);

/* Takes the value's reference. A NULL value fails the buffer. */
void json_add_value(struct buffer *out, const char *key, json_t *value);

/* Copies a value that is already JSON. */
void json_add_raw(struct buffer *out, const char *key, struct text json);

/* Copies the members of a compact JSON object into the object that is open. */
void json_add_members(struct buffer *out, struct text object);
