/* The bytes as every XML file of a workbook. A zip's checksums would stop nearly every mutation, so
 * the files are given inline. */
#include <stdint.h>

#include "core/base/json.h"
#include "tests/lib/evaluate.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    json_t *xml = json_of_text((struct text){(const char *)bytes, size});
    json_decref(
        evaluate_job(json_pack("{s{s{s{sO so}}} s[ss]}", "dataset", "table", "files",
                               "xl/workbook.xml", xml, "xl/worksheets/s.xml", xml, "metrics",
                               "classification.accuracy", "operational.throughput")));
    return 0;
}
