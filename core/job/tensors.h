/* A job's `inference.input` and `inference.outputs`, for the Open Inference Protocol: how an image
 * becomes a tensor, and what the output tensors mean. */
#pragma once

#include "core/base/validation.h"
#include "core/images/image.h"

enum tensor_type {
    TENSOR_BYTES,
    TENSOR_UINT8,
    TENSOR_FP32,
    TENSOR_FP16
};

/* As the protocol spells them, by type. */
extern const char *const tensor_type_names[];

enum tensor_layout {
    LAYOUT_FILE, /* the encoded image */
    LAYOUT_HWC,
    LAYOUT_CHW
};

/* How an image of another shape fills the tensor. */
enum tensor_fit {
    FIT_STRETCH,
    FIT_LETTERBOX,         /* it keeps its shape, in the middle of grey padding */
    FIT_LETTERBOX_TOP_LEFT /* likewise, with the padding to its right or below it */
};

struct tensor_input {
    const char *name;
    enum tensor_type type;
    enum tensor_layout layout;
    bool batched; /* the shape starts with a 1 */
    bool binary;  /* tensors go both ways by the binary extension, else as JSON */
    bool blue_first;
    int width; /* 0: each image keeps its size */
    int height;
    enum tensor_fit fit;
    bool antialias; /* resize as Pillow does, and not as OpenCV */
    /* For FP32 and FP16, a level becomes (level / 255 - mean) / deviation; by channel, as sent. */
    double mean[IMAGE_CHANNELS];
    double deviation[IMAGE_CHANNELS];
};

enum tensor_box_format {
    TENSOR_XYXY,
    TENSOR_YXYX,
    TENSOR_XYWH,
    TENSOR_CXCYWH
};

/* Tensors' names, or NULL. Without `scores`, the scores are part of `boxes`. */
struct tensor_outputs {
    const char *boxes;
    const char *scores;
    const char *labels;
    const char *count; /* how many entries are real, where the rest is padding */
    enum tensor_box_format box_format;
    bool normalized;
    bool apply_sigmoid;    /* to a classifier's one score */
    const json_t *classes; /* names by index, or NULL */
};

/* Each reads its member of a job's `inference`, and returns it with its defaults filled in, as a
 * new reference; or NULL if it added a validation error or memory is short. */
json_t *tensors_parse_input(const json_t *object, const struct place *place,
                            struct validation *validation, struct tensor_input *input);
json_t *tensors_parse_outputs(const json_t *object, bool detects, const struct place *place,
                              struct validation *validation, struct tensor_outputs *outputs);
