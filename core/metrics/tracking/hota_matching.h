/* HOTA's matching (Luiten and others, 2021), as in TrackEval's hota.py. */
#pragma once

#include "core/metrics/tracking/overlaps.h"

enum {
    HOTA_ALPHAS = 19
};

/* 0.05, 0.10 ... 0.95, rounded as NumPy's arange rounds them. */
static inline double hota_alpha(size_t index)
{
    return 0.05 + 0.05 * (double)index;
}

/* Sums over the matches whose IoU reaches one alpha. */
enum hota_sum {
    HOTA_MATCHES,
    HOTA_ASSOCIATION, /* of each match's two tracks: their matches over the boxes of either */
    HOTA_IOU,
    HOTA_SUMS
};

/* Fills HOTA_SUMS sums for each alpha in turn. The context's arena is scratch. */
bool hota_sum_matches(const struct context *context, const struct sequence_overlaps *sequence,
                      double *sums, struct error *error);
