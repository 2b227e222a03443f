/* A model's reply, read by each protocol for each task and written as a record. */
#include "server/inference/prediction_lines.h"
#include "server/inference/protocol.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct inference models[] = {
        {.detects = true, .duplicate_overlap = 0.5},
        {.detects = false},
        {.detects = true,
         .protocol = PROTOCOL_OPEN_INFERENCE,
         .input = {.width = 32, .height = 32, .fit = FIT_LETTERBOX},
         .outputs = {"b", "s", "l", "n", TENSOR_CXCYWH, .normalized = true}},
        {.detects = true, .protocol = PROTOCOL_OPEN_INFERENCE, .outputs = {.boxes = "b"}},
        {.detects = true, .protocol = PROTOCOL_OPEN_INFERENCE, .outputs = {"b", .labels = "l"}},
        {.protocol = PROTOCOL_OPEN_INFERENCE, .outputs = {.scores = "s"}},
    };
    const struct image image = {.width = 64, .height = 48};
    /* Binary tensor data follows the first zero byte. */
    const char *text = size > 0 ? (const char *)data : "";
    const struct model_reply reply = {{text, size}, strnlen(text, size)};
    struct arena *arena = arena_create(64 << 20, NULL);
    for (size_t i = 0; arena && i < COUNT_OF(models); i++) {
        struct model_answer answer;
        struct prediction_line entry;
        struct error error;
        if (protocol_read_reply(arena, &models[i], &image, &reply, &answer, &error)) {
            prediction_line_write(arena, models[i].detects, TEXT("a"), &image, &answer, &entry);
        }
    }
    arena_destroy(arena);
    return 0;
}
