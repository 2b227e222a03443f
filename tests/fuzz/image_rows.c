/* The bytes as one row for each image. */
#include <stdint.h>

#include "tests/lib/evaluate.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    evaluate_with_bytes("{'dataset': {'table': 'dataset:fuzz'}, 'slice_by': ['site'],"
                        " 'metrics': ['object_detection.map', 'object_detection.f1']}",
                        bytes, size);
    return 0;
}
