#include "core/base/suggestion.h"

#include <sys/param.h>

#include "core/base/text.h"

enum {
    LONGEST_NAME = 80
};

/* Levenshtein's, ignoring letter case. */
static size_t edit_distance(struct text a, struct text b)
{
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= b.size; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size; j++) {
            size_t replaced = diagonal + (ascii_lower(a.data[i]) != ascii_lower(b.data[j]));
            size_t shifted = MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, shifted);
        }
    }
    return row[b.size];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    struct text typed = text_of(suggestion->typed);
    suggestion->is_known |= text_is(typed, candidate);
    if (suggestion->is_known || typed.size > LONGEST_NAME || strlen(candidate) > LONGEST_NAME) {
        return;
    }
    /* "recal" is nearest to "family.recall". */
    const char *dot = strchr(suggestion->typed, '.') ? NULL : strchr(candidate, '.');
    size_t distance = edit_distance(typed, text_of(dot ? dot + 1 : candidate));
    bool is_plausible =
        distance <= 1 + typed.size / 3 || (typed.size > 2 && strstr(candidate, suggestion->typed));
    if (is_plausible && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
