/* The bytes as one image's file of YOLO text, VOC text and VOC XML, on either side. */
#include <stdint.h>

#include "tests/lib/evaluate.h"

static void evaluate_file(const char *format, const char *name, struct text content, bool as_truth)
{
    json_t *fuzzed = json_pack("{s{so}}", "files", name, json_of_text(content));
    json_t *blank = json_pack("{s[{ss s[] s[]}]}", "rows", "image_id", "a", "label", "predictions");
    json_decref(
        evaluate_job(json_pack("{s{ss so so s[ii]} s[s]}", "dataset", "format", format, "truth",
                               as_truth ? fuzzed : blank, "predictions", as_truth ? blank : fuzzed,
                               "image_size", 100, 100, "metrics", "object_detection.voc_map")));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct text content = {(const char *)bytes, size};
    for (int as_truth = 0; as_truth <= 1; as_truth++) {
        evaluate_file("yolo", "a.txt", content, as_truth);
        evaluate_file("voc", "a.txt", content, as_truth);
        evaluate_file("voc", "a.xml", content, as_truth);
    }
    return 0;
}
