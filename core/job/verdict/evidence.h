/* The values behind one part of a check, and the number that they give. */
#pragma once

#include "core/job/verdict/champion.h"

struct judging {
    const struct context *context;
    const struct evaluation *evaluation;
    const struct threshold *threshold;
    const struct result *result;
    struct counterpart counterpart;
};

/* One value; a baseline and then the value under test; or a gap's groups. */
struct evidence {
    const struct judging *judging;
    struct cell *cells;
    size_t count;
};

/* What is compared: the first cell and the last, or for a gap the best and the worst. */
struct comparands {
    size_t before_index, after_index;
    double before, after;
};

/* These take the cells' values in one draw, or with NOT_SET their own. */
struct comparands evidence_comparands(const struct evidence *evidence, size_t draw);
double evidence_observe(const struct evidence *evidence, size_t draw);

/* The worsening, in the threshold's terms. */
double judging_compare(const struct judging *judging, double before, double after);
