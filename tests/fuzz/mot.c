/* The bytes as both sides of a sequence, so that whatever parses is also matched. */
#include <stdint.h>

#include "tests/lib/evaluate.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    evaluate_with_bytes("{'dataset': {'truth': 'dataset:fuzz', 'predictions': 'dataset:fuzz'},"
                        " 'metrics': ['tracking.mota', 'tracking.idf1', 'tracking.hota',"
                        "  {'name': 'tracking.assa', 'config': {'frame_offset': 1}},"
                        "  {'name': 'tracking.misses', 'config': {'frame_offset': 1}}]}",
                        bytes, size);
    return 0;
}
