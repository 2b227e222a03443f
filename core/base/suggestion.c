#include "core/base/suggestion.h"

#include <sys/param.h>

#include "core/base/text.h"

enum {
    LONGEST_NAME = 80
};

static bool same_letter(char a, char b)
{
    return ascii_lower(a) == ascii_lower(b);
}

/* Counts the letters inserted, dropped, replaced or swapped with a neighbour, ignoring case. */
static size_t edit_distance(struct text a, struct text b)
{
    unsigned char table[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            int least = (int)(i + j);
            if (i && j) {
                least = MIN(table[i - 1][j], table[i][j - 1]) + 1;
                least =
                    MIN(least, table[i - 1][j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1])) {
                least = MIN(least, table[i - 2][j - 2] + 1);
            }
            table[i][j] = (unsigned char)least;
        }
    }
    return table[a.size][b.size];
}

/* In a name of up to three letters, one other letter makes another name: "wer" is not "cer". */
static bool is_typo(struct text typed, struct text name)
{
    size_t longer = MAX(typed.size, name.size);
    size_t allowed = longer <= 3 ? 0 : longer <= 7 ? 1 : longer <= 15 ? 2 : 3;
    return edit_distance(typed, name) <= allowed;
}

/* Such as "auc" in "roc_auc", or "thresh" in "decision_threshold". */
static bool is_part_of(struct text typed, struct text name)
{
    for (size_t at = 0; typed.size > 2 && at + typed.size <= name.size; at++) {
        size_t end = at + typed.size;
        if ((at == 0 || strchr("_-", name.data[at - 1])) &&
            (typed.size > 3 || end == name.size || strchr("_-", name.data[end])) &&
            text_equal_any_case(typed, (struct text){name.data + at, typed.size})) {
            return true;
        }
    }
    return false;
}

/* "family.name"; the family is empty if there is no dot. */
struct dotted_name {
    struct text family, name;
};

static struct dotted_name split_at_dot(const char *string)
{
    const char *dot = strchr(string, '.');
    return (struct dotted_name){{string, dot ? (size_t)(dot - string) : 0},
                                text_of(dot ? dot + 1 : string)};
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    suggestion->is_known |= strcmp(suggestion->typed, candidate) == 0;
    if (suggestion->is_known || strlen(suggestion->typed) > LONGEST_NAME ||
        strlen(candidate) > LONGEST_NAME) {
        return;
    }
    /* A long family must not excuse another name, so the two are judged apart. The very name in
     * another family is offered too. */
    struct dotted_name typed = split_at_dot(suggestion->typed);
    struct dotted_name known = split_at_dot(candidate);
    bool family_fits = !typed.family.size || is_typo(typed.family, known.family);
    bool is_likely =
        text_equal_any_case(typed.name, known.name) ||
        (family_fits && (is_typo(typed.name, known.name) || is_part_of(typed.name, known.name)));
    size_t distance = edit_distance(typed.name, known.name) +
                      (typed.family.size ? edit_distance(typed.family, known.family) : 0);
    if (is_likely && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
