/* Chooses the bounds that a part's evidence can honestly carry. */
#pragma once

#include "core/job/verdict/bounds.h"
#include "core/job/verdict/evidence.h"

struct interval {
    const char *method; /* NULL if there are no bounds */
    struct bounds bounds;
    const char *why_none;
};

/* For evidence whose number is defined, under a threshold with a confidence. */
bool interval_find(const struct evidence *evidence, struct interval *interval, struct error *error);
