/* A request of the Open Inference Protocol (KServe's data plane v2), with its binary tensor data
 * extension: the JSON, then the tensor's bytes, little-endian and row-major. */
#include "server/inference/half_float.h"
#include "server/inference/letterbox.h"
#include "server/inference/protocol.h"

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

static void write_name(struct buffer *body, const char *name)
{
    buffer_puts(body, "{\"name\":");
    json_write_text(body, text_of(name));
}

static void write_data(struct buffer *body, enum tensor_type type, struct text data)
{
    if (type == TENSOR_BYTES) {
        buffer_puts(body, "\"parameters\":{\"content_type\":\"base64\"},\"data\":[\"");
        buffer_base64(body, data);
        buffer_puts(body, "\"]");
        return;
    }
    buffer_puts(body, "\"data\":[");

    for (size_t at = 0; at < data.size; at += element_size(type)) {
        const char *comma = at > 0 ? "," : "";
        if (type == TENSOR_FP32) {
            float value;
            memcpy(&value, data.data + at, sizeof value);
            buffer_printf(body, "%s%.9g", comma, value);
        } else if (type == TENSOR_FP16) {
            uint16_t bits;
            memcpy(&bits, data.data + at, sizeof bits);
            buffer_printf(body, "%s%.5g", comma, half_to_double(bits));
        } else {
            buffer_printf(body, "%s%d", comma, (uint8_t)data.data[at]);
        }
    }
    buffer_puts(body, "]");
}

/* In binary, a BYTES element follows its length. */
static size_t prefix_size(enum tensor_type type)
{
    return type == TENSOR_BYTES ? sizeof(uint32_t) : 0;
}

static void write_input(struct buffer *body, const struct tensor_input *input,
                        const struct input_tensor *tensor)
{
    write_name(body, input->name);
    buffer_printf(body, ",\"datatype\":\"%s\",\"shape\":[", tensor_type_names[input->type]);
    for (size_t i = 0; i < tensor->rank; i++) {
        buffer_printf(body, "%s%zu", i > 0 ? "," : "", tensor->shape[i]);
    }
    buffer_puts(body, "],");
    if (input->binary) {
        buffer_printf(body, "\"parameters\":{\"binary_data_size\":%zu}",
                      prefix_size(input->type) + tensor->data.size);
    } else {
        write_data(body, input->type, tensor->data);
    }
    buffer_puts(body, "}");
}

/* Naming the outputs spares us the others, such as masks. */
static void write_outputs(struct buffer *body, const struct tensor_outputs *outputs, bool binary)
{
    const char *const names[] = {outputs->scores, outputs->boxes, outputs->labels, outputs->count};
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i]) {
            buffer_puts(body, separator);
            write_name(body, names[i]);
            buffer_puts(body, binary ? ",\"parameters\":{\"binary_data\":true}}" : "}");
            separator = ",";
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
    buffer_puts(&body, "{\"inputs\":[");
    write_input(&body, &inference->input, &tensor);
    buffer_puts(&body, "],\"outputs\":[");
    write_outputs(&body, &inference->outputs, inference->input.binary);
    buffer_puts(&body, "]");
    if (inference->parameters) {
        buffer_puts(&body, ",\"parameters\":");
        json_write(&body, inference->parameters, 0);
    }
    buffer_puts(&body, "}");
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
