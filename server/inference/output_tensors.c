#include "server/inference/output_tensors.h"

#include "core/input/json_cursor.h"
#include "server/inference/half_float.h"

enum {
    DESCRIBED_TENSORS = 6
};

#define NUMBER_TYPES(X)                                                                            \
    X(FP32, float)                                                                                 \
    X(FP64, double)                                                                                \
    X(BOOL, uint8_t)                                                                               \
    X(UINT8, uint8_t)                                                                              \
    X(UINT16, uint16_t)                                                                            \
    X(UINT32, uint32_t)                                                                            \
    X(UINT64, uint64_t)                                                                            \
    X(INT8, int8_t)                                                                                \
    X(INT16, int16_t)                                                                              \
    X(INT32, int32_t)                                                                              \
    X(INT64, int64_t)

#define DEFINE_DECODER(name, type)                                                                 \
    static void decode_##name(const char *bytes, size_t count, double *numbers)                    \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            type value;                                                                            \
            memcpy(&value, bytes + i * sizeof value, sizeof value);                                \
            numbers[i] = (double)value;                                                            \
        }                                                                                          \
    }
NUMBER_TYPES(DEFINE_DECODER)

static void decode_FP16(const char *bytes, size_t count, double *numbers)
{
    decode_UINT16(bytes, count, numbers);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = half_to_double((uint16_t)numbers[i]);
    }
}

static const struct {
    const char *name;
    size_t size;
    void (*decode)(const char *bytes, size_t count, double *numbers);
} DECODERS[] = {
#define DECODER_ROW(name, type) {#name, sizeof(type), decode_##name},
    NUMBER_TYPES(DECODER_ROW) DECODER_ROW(FP16, uint16_t)};

/* One member of "outputs", while it is read. */
struct tensor_parser {
    struct json_cursor *cursor;
    struct output_tensor tensor;
    size_t capacity;
    struct text datatype;
    bool is_binary;
    size_t binary_size;
};

static bool add_string(struct tensor_parser *parser, struct text string)
{
    struct output_tensor *tensor = &parser->tensor;
    struct arena *arena = parser->cursor->arena;
    string = text_copy(arena, string);
    if (!string.data ||
        !ARRAY_RESERVE(arena, tensor->strings, parser->capacity, tensor->count + 1)) {
        return FAIL_MEMORY(parser->cursor->error);
    }
    tensor->strings[tensor->count++] = string;
    return true;
}

/* The data may be flat or nested, so only the order of its elements counts. */
static bool read_elements(struct tensor_parser *parser, size_t depth)
{
    struct json_cursor *cursor = parser->cursor;
    struct output_tensor *tensor = &parser->tensor;
    enum cursor_type type = cursor_type(cursor);
    if (type == CURSOR_ARRAY && depth < TENSOR_RANK_LIMIT) {
        cursor_enter_array(cursor);
        while (cursor_next_item(cursor)) {
            if (!read_elements(parser, depth + 1)) {
                return false;
            }
        }
        return !cursor->failed;
    }
    if (tensor->strings || (type == CURSOR_STRING && !tensor->numbers)) {
        struct text string;
        return cursor_string(cursor, &string) && add_string(parser, string);
    }
    return (ARRAY_RESERVE(cursor->arena, tensor->numbers, parser->capacity, tensor->count + 1) ||
            FAIL_MEMORY(cursor->error)) &&
           cursor_number(cursor, &tensor->numbers[tensor->count++]);
}

static bool read_size(struct json_cursor *cursor, size_t *size)
{
    const char *at = cursor->at;
    double number;
    if (!cursor_number(cursor, &number)) {
        return false;
    }
    if (!(number >= 0 && number <= UINT32_MAX && number == trunc(number))) {
        return cursor_fail_at(cursor, at, "expected a size");
    }
    *size = (size_t)number;
    return true;
}

static bool read_shape(struct json_cursor *cursor, struct output_tensor *tensor)
{
    bool ok = cursor_enter_array(cursor);
    while (ok && cursor_next_item(cursor)) {
        ok = tensor->rank < TENSOR_RANK_LIMIT ? read_size(cursor, &tensor->shape[tensor->rank++])
                                              : cursor_expected(cursor, "a shorter shape");
    }
    return !cursor->failed;
}

static bool read_parameters(struct tensor_parser *parser)
{
    struct json_cursor *cursor = parser->cursor;
    struct text key;
    bool ok = cursor_enter_object(cursor);
    while (ok && cursor_next_key(cursor, &key)) {
        bool is_size = text_is(key, "binary_data_size");
        parser->is_binary |= is_size;
        ok = is_size ? read_size(cursor, &parser->binary_size) : cursor_skip(cursor);
    }
    return !cursor->failed;
}

static bool read_member(struct tensor_parser *parser, struct text key)
{
    struct json_cursor *cursor = parser->cursor;
    if (cursor_type(cursor) == CURSOR_NULL) {
        return cursor_skip(cursor);
    }
    return text_is(key, "name")         ? cursor_string(cursor, &parser->tensor.name)
           : text_is(key, "datatype")   ? cursor_string(cursor, &parser->datatype)
           : text_is(key, "shape")      ? read_shape(cursor, &parser->tensor)
           : text_is(key, "parameters") ? read_parameters(parser)
           : text_is(key, "data")       ? read_elements(parser, 0)
                                        : cursor_skip(cursor);
}

static bool take_bytes(struct text *rest, size_t size, struct text *taken, struct error *error)
{
    if (size > rest->size) {
        return FAIL(error, "its binary data is cut short");
    }
    *taken = (struct text){rest->data, size};
    *rest = (struct text){rest->data + size, rest->size - size};
    return true;
}

/* Each string follows its length. */
static bool decode_strings(struct tensor_parser *parser, struct text bytes, struct error *error)
{
    while (bytes.size > 0) {
        struct text part;
        uint32_t length;
        if (!take_bytes(&bytes, sizeof length, &part, error)) {
            return false;
        }
        memcpy(&length, part.data, sizeof length);
        if (!take_bytes(&bytes, length, &part, error) || !add_string(parser, part)) {
            return false;
        }
    }
    return true;
}

static bool decode_binary(struct tensor_parser *parser, struct text *rest, struct error *error)
{
    struct output_tensor *tensor = &parser->tensor;
    struct text bytes;
    if (tensor->count > 0) {
        return FAIL(error, "it has both JSON data and binary data");
    }
    if (!take_bytes(rest, parser->binary_size, &bytes, error)) {
        return false;
    }
    if (text_is(parser->datatype, "BYTES")) {
        return decode_strings(parser, bytes, error);
    }
    for (size_t i = 0; i < COUNT_OF(DECODERS); i++) {
        if (text_is(parser->datatype, DECODERS[i].name) && bytes.size % DECODERS[i].size == 0) {
            tensor->count = bytes.size / DECODERS[i].size;
            tensor->numbers = ARENA_NEW(parser->cursor->arena, double, tensor->count);
            if (!tensor->numbers) {
                return FAIL_MEMORY(error);
            }
            DECODERS[i].decode(bytes.data, tensor->count, tensor->numbers);
            return true;
        }
    }
    return FAIL(error, "%zu bytes of the datatype \"%.*s\" cannot be read", bytes.size,
                TEXT_ARGS(parser->datatype));
}

/* A tensor without a shape is taken to be flat. */
static bool check_elements(struct output_tensor *tensor, struct error *error)
{
    if (tensor->rank == 0) {
        tensor->shape[tensor->rank++] = tensor->count;
    }
    double expected = 1;
    for (size_t i = 0; i < tensor->rank; i++) {
        expected *= (double)tensor->shape[i];
    }
    if (expected != (double)tensor->count) {
        return FAIL(error, "it has %zu elements, but its shape holds %g", tensor->count, expected);
    }
    for (size_t i = 0; tensor->numbers && i < tensor->count; i++) {
        if (!isfinite(tensor->numbers[i])) {
            return FAIL(error, "element %zu is not a finite number", i);
        }
    }
    return true;
}

static bool read_tensor(struct json_cursor *cursor, struct text *binary,
                        struct output_tensor *tensor)
{
    struct tensor_parser parser = {cursor, .tensor.name = TEXT(""), .datatype = TEXT("")};
    struct text key;
    bool ok = cursor_enter_object(cursor);
    while (ok && cursor_next_key(cursor, &key)) {
        ok = read_member(&parser, key);
    }
    ok = ok && !cursor->failed &&
         (!parser.is_binary || decode_binary(&parser, binary, cursor->error)) &&
         check_elements(&parser.tensor, cursor->error);
    *tensor = parser.tensor;
    return ok || FAIL_WITHIN(cursor->error, "the tensor \"%.*s\"", TEXT_ARGS(tensor->name));
}

static bool read_tensors(struct json_cursor *cursor, struct text *binary,
                         struct output_tensors *tensors)
{
    size_t capacity = 0;
    *tensors = (struct output_tensors){0};
    bool ok = cursor_enter_array(cursor);
    while (ok && cursor_next_item(cursor)) {
        ok = (ARRAY_RESERVE(cursor->arena, tensors->items, capacity, tensors->count + 1) ||
              FAIL_MEMORY(cursor->error)) &&
             read_tensor(cursor, binary, &tensors->items[tensors->count++]);
    }
    return ok && !cursor->failed;
}

bool output_tensors_parse(struct arena *arena, const struct model_reply *reply,
                          struct output_tensors *tensors, struct error *error)
{
    struct text binary = reply->body;
    struct text json;
    if (!take_bytes(&binary, reply->json_size, &json, error)) {
        return false;
    }
    char *padded = ARENA_NEW(arena, char, json.size + 1 + STREAM_PADDING);
    if (!padded) {
        return FAIL_MEMORY(error);
    }
    memcpy(padded, json.data, json.size);
    struct json_cursor cursor = {.arena = arena};
    cursor_start(&cursor, (struct text){padded, json.size}, (struct position){0}, error);
    *tensors = (struct output_tensors){0};
    struct text key;
    bool ok = cursor_enter_object(&cursor);
    while (ok && cursor_next_key(&cursor, &key)) {
        ok = text_is(key, "outputs") ? read_tensors(&cursor, &binary, tensors)
                                     : cursor_skip(&cursor);
    }
    return ok && !cursor.failed && cursor_finish(&cursor);
}

const struct output_tensor *output_tensors_find(const struct output_tensors *tensors,
                                                const char *name)
{
    for (size_t i = 0; i < tensors->count; i++) {
        if (text_is(tensors->items[i].name, name)) {
            return &tensors->items[i];
        }
    }
    return NULL;
}

void output_tensors_describe(const struct output_tensors *tensors, struct buffer *out)
{
    buffer_puts(out, tensors->count == 0 ? "no tensors" : "");
    for (size_t i = 0; i < tensors->count && i < DESCRIBED_TENSORS; i++) {
        const struct output_tensor *tensor = &tensors->items[i];
        buffer_printf(out, "%s\"%.*s\" [", i > 0 ? ", " : "", TEXT_ARGS(tensor->name));
        for (size_t axis = 0; axis < tensor->rank; axis++) {
            buffer_printf(out, "%s%zu", axis > 0 ? ", " : "", tensor->shape[axis]);
        }
        buffer_puts(out, "]");
    }
}
