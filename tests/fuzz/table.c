/* The bytes as a table in any text format, read for each type of column and joined to itself. */
#include <stdint.h>

#include "tests/lib/evaluate.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const jobs[] = {
        "{'dataset': {'table': 'dataset:fuzz'}, 'slice_by': ['group'],"
        " 'metrics': ['classification.accuracy']}",
        "{'dataset': {'truth': 'dataset:fuzz', 'predictions': 'dataset:fuzz',"
        "  'columns': {'weight': 'score'}, 'letter_case': 'ignore'},"
        " 'variants': {'v': {'table': 'dataset:fuzz'}}, 'sample': {'size': 2},"
        " 'metrics': ['conformal.coverage']}",
        "{'dataset': {'table': 'dataset:fuzz'}, 'metrics': ['operational.throughput']}",
    };
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        evaluate_with_bytes(jobs[i], bytes, size);
    }
    return 0;
}
