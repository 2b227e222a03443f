/* Correctly rounded conversion between decimal text and doubles, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the number that starts at `begin` and returns where it ends, or NULL if there is none.
 * `point` is '.' or ','. A leading '+' is allowed, blanks are not. nan, inf and overflow are read
 * as such: callers check isfinite(). */
const char *number_scan(const char *begin, const char *end, char point, double *value);

/* True if all `size` bytes are one finite number. */
bool number_parse(const char *text, size_t size, double *value);

/* Holds a number's text, so that a call can stand among printf's arguments: `f(x).text`. */
struct number_text {
    char text[32];
};

/* The shortest text, of 15 to 17 digits, that reads back as the same finite value. */
struct number_text number_exact(double value);

/* Four significant digits, or all the whole digits, for sentences. */
struct number_text number_brief(double value);

#ifdef __cplusplus
}
#endif
