/* The rotation that best maps one set of points onto another (Umeyama, "Least-squares estimation of
 * transformation parameters between two point patterns", 1991). */
#pragma once

#include <stdbool.h>

#include "core/data/geometry.h"

struct best_rotation {
    struct matrix rotation; /* never a reflection */
    double agreement;       /* trace(D S): over the variance of x, the best scale */
    bool is_unique;         /* else the points lie on a line, and any turn about it does as well */
};

/* `covariance` is the mean of y x' over pairs of centred points, where x is to be mapped onto y. */
struct best_rotation umeyama_rotation(struct matrix covariance);
