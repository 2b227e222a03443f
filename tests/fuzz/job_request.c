/* A whole request: the job's checks, and for any that passes them, its evaluation. */
#include <stdint.h>

#include "tests/lib/evaluate.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    json_t *request = json_loadb((const char *)bytes, size, JSON_REJECT_DUPLICATES, NULL);
    if (request) {
        json_decref(evaluate_job(request));
    }
    return 0;
}
