/* The cursor must accept what jansson accepts, and read the same values. */
#include <stdint.h>
#include <stdlib.h>

#include "tests/lib/json_verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!cursor_agrees_with_jansson((struct text){(const char *)bytes, size})) {
        abort();
    }
    return 0;
}
