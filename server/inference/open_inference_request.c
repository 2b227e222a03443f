/* A request of the Open Inference Protocol (KServe's data plane v2), with its binary tensor data
 * extension: the JSON, then the tensor's bytes, little-endian and row-major. */
#include "server/inference/half_float.h"
#include "server/inference/letterbox.h"
#include "server/inference/protocol.h"

#include "core/base/json_writer.h"
/* The elements of the one input tensor. */
struct input_tensor {
    struct text data; /* for BYTES, the only element */
    size_t shape[4];
    size_t rank;
};

static void add_dimension(struct input_tensor *tensor, size_t size)
{
    tensor->shape[tensor->rank++] = size;
}

static void fill_channel(const struct tensor_input *input, const struct image *image,
                         size_t channel, void *elements)
{
    size_t count = image_size(image) / IMAGE_CHANNELS;
    size_t first = input->layout == LAYOUT_CHW ? channel * count : channel;
    size_t step = input->layout == LAYOUT_CHW ? 1 : IMAGE_CHANNELS;
    const uint8_t *levels =
        image->pixels + (input->blue_first ? IMAGE_CHANNELS - 1 - channel : channel);
    if (input->type == TENSOR_UINT8) {
        for (size_t i = 0; i < count; i++) {
            ((uint8_t *)elements)[first + i * step] = levels[i * IMAGE_CHANNELS];
        }
        return;
    }
    float values[UINT8_MAX + 1];
    for (int level = 0; level <= UINT8_MAX; level++) {
        values[level] =
            (float)(((double)level / UINT8_MAX - input->mean[channel]) / input->deviation[channel]);
    }
    if (input->type == TENSOR_FP16) {
        uint16_t halves[UINT8_MAX + 1];
        for (int level = 0; level <= UINT8_MAX; level++) {
            halves[level] = half_from_double(values[level]);
        }
        for (size_t i = 0; i < count; i++) {
            ((uint16_t *)elements)[first + i * step] = halves[levels[i * IMAGE_CHANNELS]];
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        ((float *)elements)[first + i * step] = values[levels[i * IMAGE_CHANNELS]];
    }
}

static size_t element_size(enum tensor_type type)
{
    return type == TENSOR_FP32 ? sizeof(float) : type == TENSOR_FP16 ? sizeof(uint16_t) : 1;
}

static bool tensor_of_pixels(struct arena *arena, const struct tensor_input *input,
                             const struct image *image, struct input_tensor *tensor)
{
    size_t size = image_size(image) * element_size(input->type);
    char *elements = ARENA_NEW(arena, char, size);
    if (!elements) {
        return false;
    }
    for (size_t channel = 0; channel < IMAGE_CHANNELS; channel++) {
        fill_channel(input, image, channel, elements);
    }
    tensor->data = (struct text){elements, size};
    if (input->layout == LAYOUT_CHW) {
        add_dimension(tensor, IMAGE_CHANNELS);
    }
    add_dimension(tensor, (size_t)image->height);
    add_dimension(tensor, (size_t)image->width);
    if (input->layout == LAYOUT_HWC) {
        add_dimension(tensor, IMAGE_CHANNELS);
    }
    return true;
}

static bool make_tensor(struct arena *arena, const struct inference *inference,
                        const struct image *image, struct input_tensor *tensor, struct error *error)
{
    const struct tensor_input *input = &inference->input;
    struct image sized;
    if (!letterbox_image(arena, input, image, &sized)) {
        return FAIL_MEMORY(error);
    }
    if (input->batched) {
        add_dimension(tensor, 1);
    }
    if (input->layout != LAYOUT_FILE) {
        return tensor_of_pixels(arena, input, &sized, tensor) || FAIL_MEMORY(error);
    }
    if (!image_encode(arena, &sized, inference->encoding, &tensor->data, error)) {
        return false;
    }
    add_dimension(tensor, input->type == TENSOR_BYTES ? 1 : tensor->data.size);
    return true;
}

static void write_data(struct buffer *body, enum tensor_type type, struct text data)
{
    if (type == TENSOR_BYTES) {
        json_add_value(body, "parameters", json_pack("{ss}", "content_type", "base64"));
    }
    json_begin_array(body, "data");
    if (type == TENSOR_BYTES) {
        json_add_base64(body, NULL, data);
    }
    for (size_t at = 0; type != TENSOR_BYTES && at < data.size; at += element_size(type)) {
        if (type == TENSOR_FP32) {
            float value;
            memcpy(&value, data.data + at, sizeof value);
            json_add_rounded(body, NULL, value, 9);
        } else if (type == TENSOR_FP16) {
            uint16_t bits;
            memcpy(&bits, data.data + at, sizeof bits);
            json_add_rounded(body, NULL, half_to_double(bits), 5);
        } else {
            json_add_integer(body, NULL, (uint8_t)data.data[at]);
        }
    }
    json_end_array(body);
}

/* In binary, a BYTES element follows its length. */
static size_t prefix_size(enum tensor_type type)
{
    return type == TENSOR_BYTES ? sizeof(uint32_t) : 0;
}

static void write_input(struct buffer *body, const struct tensor_input *input,
                        const struct input_tensor *tensor)
{
    json_begin_object(body, NULL);
    json_add_string(body, "name", input->name);
    json_add_string(body, "datatype", tensor_type_names[input->type]);
    json_begin_array(body, "shape");
    for (size_t i = 0; i < tensor->rank; i++) {
        json_add_integer(body, NULL, (int64_t)tensor->shape[i]);
    }
    json_end_array(body);
    if (input->binary) {
        const size_t size = prefix_size(input->type) + tensor->data.size;
        json_add_value(body, "parameters", json_pack("{sI}", "binary_data_size", (json_int_t)size));
    } else {
        write_data(body, input->type, tensor->data);
    }
    json_end_object(body);
}

/* Naming the outputs spares us the others, such as masks. */
static void write_outputs(struct buffer *body, const struct tensor_outputs *outputs, bool binary)
{
    const char *const names[] = {outputs->scores, outputs->boxes, outputs->labels, outputs->count};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i]) {
            json_begin_object(body, NULL);
            json_add_string(body, "name", names[i]);
            if (binary) {
                json_add_value(body, "parameters", json_pack("{sb}", "binary_data", 1));
            }
            json_end_object(body);
        }
    }
}

bool open_inference_write_request(struct arena *arena, const struct inference *inference,
                                  const struct image *image, struct model_request *message,
                                  struct error *error)
{
    struct input_tensor tensor = {0};
    if (!make_tensor(arena, inference, image, &tensor, error)) {
        return false;
    }
    struct buffer body = {.arena = arena};
    json_begin_object(&body, NULL);
    json_begin_array(&body, "inputs");
    write_input(&body, &inference->input, &tensor);
    json_end_array(&body);
    json_begin_array(&body, "outputs");
    write_outputs(&body, &inference->outputs, inference->input.binary);
    json_end_array(&body);
    if (inference->parameters) {
        json_add_key(&body, TEXT("parameters"));
        json_write(&body, inference->parameters, 0);
    }
    json_end_object(&body);
    *message = (struct model_request){.headers = {"Content-Type: application/json"}};
    if (inference->input.binary) {
        uint32_t length = (uint32_t)tensor.data.size;
        message->headers[0] = "Content-Type: application/octet-stream";
        message->headers[1] =
            arena_printf(arena, "Inference-Header-Content-Length: %zu", body.size);
        body.failed |= !message->headers[1];
        buffer_append(&body,
                      (struct text){(const char *)&length, prefix_size(inference->input.type)});
        buffer_append(&body, tensor.data);
    }
    message->body = buffer_text(&body);
    return !body.failed || FAIL_MEMORY(error);
}
