/* Patterns for model names. A pattern is a whole name, or a prefix that ends in "*". */
#pragma once

#include "core/base/text.h"

static inline bool name_pattern_is_valid(const char *pattern)
{
    const char *star = strchr(pattern, '*');
    return pattern[0] && (!star || !star[1]);
}

/* `name` may be a pattern too. The result then says whether `pattern` covers every name that the
 * other one covers. */
static inline bool name_pattern_covers(const char *pattern, const char *name)
{
    const size_t prefix = strcspn(pattern, "*");
    return pattern[prefix] ? strncmp(pattern, name, prefix) == 0 : strcmp(pattern, name) == 0;
}

static inline bool name_patterns_overlap(const char *a, const char *b)
{
    return name_pattern_covers(a, b) || name_pattern_covers(b, a);
}
