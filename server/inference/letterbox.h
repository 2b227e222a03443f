/* Resizes and pads an image to the size of the model's input tensor, and maps the model's boxes
 * back to the original image. */
#pragma once

#include "core/data/overlap.h"
#include "core/job/tensors.h"

/* The image as the model is to see it: `*fitted` may be the image itself. False when memory is
 * short. */
bool letterbox_image(struct arena *arena, const struct tensor_input *input,
                     const struct image *image, struct image *fitted);

/* Maps a box from the tensor's pixels (or fractions, if `normalized`) to the image's pixels. Any
 * part in the padding is cut off. Only the image's size is used. */
struct corners letterbox_box_to_image(const struct tensor_input *input, const struct image *image,
                                      bool normalized, struct corners box);
