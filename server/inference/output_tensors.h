/* Parses a reply of the Open Inference Protocol into tensors, from JSON or from the binary tensor
 * data extension. What the tensors mean is open_inference_reply.c's business. */
#pragma once

#include "core/base/buffer.h"
#include "server/inference/protocol.h"

enum {
    TENSOR_RANK_LIMIT = 8
};

struct output_tensor {
    struct text name;
    size_t shape[TENSOR_RANK_LIMIT];
    size_t rank;
    size_t count;    /* of elements, in row-major order */
    double *numbers; /* all finite; NULL if the elements are strings */
    struct text *strings;
};

struct output_tensors {
    struct output_tensor *items;
    size_t count;
};

bool output_tensors_parse(struct arena *arena, const struct model_reply *reply,
                          struct output_tensors *tensors, struct error *error);

/* NULL if there is none of that name. */
const struct output_tensor *output_tensors_find(const struct output_tensors *tensors,
                                                const char *name);

/* Writes each name and shape, such as "output0" [1, 84, 8400]. */
void output_tensors_describe(const struct output_tensors *tensors, struct buffer *out);
