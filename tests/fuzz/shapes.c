/* The bytes as a mask, keypoints or an oriented box: as a JSON value, as compressed runs, and as a
 * YOLO or DOTA file. Each is scored against a plain shape on the other side. */
#include <stdint.h>

#include "core/base/buffer.h"
#include "tests/lib/evaluate.h"

static const struct {
    const char *metric, *field, *plain, *config;
} kinds[] = {
    {"instance_segmentation.mean_iou", "segmentation", "[[1, 1, 7, 1, 7, 5]]", "{}"},
    {"keypoints.mean_iou", "keypoints", "[1, 1, 2, 7, 5, 2]", "{\"sigmas\": [0.1, 0.2]}"},
    {"oriented_detection.mean_iou", "poly", "[1, 1, 7, 1, 7, 5, 1, 5]", "{}"},
};

static void evaluate_inputs(size_t kind, json_t *truth, json_t *predictions)
{
    json_decref(evaluate_job(json_pack("{s{so so s[ii]} s[{ss so}] sb}", "dataset", "truth", truth,
                                       "predictions", predictions, "image_size", 8, 6, "metrics",
                                       "name", kinds[kind].metric, "config",
                                       json_loads(kinds[kind].config, 0, NULL), "explain", 1)));
}

static json_t *row_with(struct arena *arena, size_t kind, bool is_truth, struct text shape)
{
    struct buffer row = {.arena = arena};
    buffer_printf(
        &row, "{\"image_id\": \"a\", \"%s\": [{\"class\": 0, \"bbox\": [1, 1, 6, 4], %s\"%s\": ",
        is_truth ? "label" : "predictions", is_truth ? "" : "\"score\": 1, ", kinds[kind].field);
    buffer_append(&row, shape);
    buffer_puts(&row, "}]}");
    return json_pack("{so}", "text", json_of_text(buffer_text(&row)));
}

static void evaluate_against_plain(struct arena *arena, size_t kind, bool as_truth, json_t *fuzzed)
{
    json_t *plain = row_with(arena, kind, !as_truth, text_of(kinds[kind].plain));
    evaluate_inputs(kind, as_truth ? fuzzed : plain, as_truth ? plain : fuzzed);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct text content = {(const char *)bytes, size};
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct buffer runs = {.arena = arena};
    buffer_puts(&runs, "{\"size\": [6, 8], \"counts\": ");
    json_write_text(&runs, content);
    buffer_puts(&runs, "}");
    for (int as_truth = 0; as_truth <= 1; as_truth++) {
        evaluate_against_plain(arena, 0, as_truth,
                               row_with(arena, 0, as_truth, buffer_text(&runs)));
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
            evaluate_against_plain(arena, kind, as_truth, row_with(arena, kind, as_truth, content));
            evaluate_against_plain(arena, kind, as_truth,
                                   json_pack("{s{so}}", "files", "a.txt", json_of_text(content)));
        }
    }
    arena_destroy(arena);
    return 0;
}
