/* The bytes as the truth and as the predictions: a document with scores is good for both. */
#include <stdint.h>

#include "tests/lib/evaluate.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    evaluate_with_bytes("{'dataset': {'truth': 'dataset:fuzz', 'predictions': 'dataset:fuzz'},"
                        " 'explain': true, 'metrics': ['object_detection.map',"
                        " 'object_detection.voc_map', 'object_detection.mean_iou']}",
                        bytes, size);
    evaluate_with_bytes("{'dataset': {'truth': {'files': {'1.txt': '1 0.5 0.5 0.2 0.2'}},"
                        " 'predictions': 'dataset:fuzz', 'image_size': [100, 100]},"
                        " 'metrics': ['object_detection.map']}",
                        bytes, size);
    return 0;
}
