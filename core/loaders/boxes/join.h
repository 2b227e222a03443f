/* Pairs the predictions' images with the truth's. */
#pragma once

#include "core/formats/boxes/input.h"

struct box_join {
    const struct box_image **predicted; /* for each of the truth's images; NULL if there is none */
    const char *key;                    /* what they were joined by, for the protocol */
};

/* A predicted image that is not the truth's is an error, which does not name the input. */
bool box_join_images(const struct context *context, const struct box_input *truth,
                     const struct box_input *predictions, struct box_join *join,
                     struct error *error);
