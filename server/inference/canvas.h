/* Where an image lies in an input tensor of another size, and the way back for its boxes. */
#pragma once

#include "core/data/overlap.h"
#include "core/job/tensors.h"

/* The image as the model is to see it: `*canvas` may be the image itself. False when memory is
 * short. */
bool canvas_draw(struct arena *arena, const struct tensor_input *input, const struct image *image,
                 struct image *canvas);

/* From the canvas's pixels, or with `normalized` its fractions, to the image's pixels. What reaches
 * into the padding is cut off. Only the image's size is used. */
struct corners canvas_box_in_image(const struct tensor_input *input, const struct image *image,
                                   bool normalized, struct corners box);
