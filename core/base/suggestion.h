/* Finds the known name that a typo was probably meant to be. Offer each candidate, then read
 * `best`, which is NULL if none is likely. */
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
