/* Finds the nearest known name for a typo: offer each candidate, then read `best` (or NULL). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *best;
    size_t distance;
    bool is_known; /* a candidate was the very text typed */
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
