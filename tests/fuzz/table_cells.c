/* The bytes as a list of numbers, as an Arrow schema, and as the path and text of a table's part.
 */
#include <stdint.h>

#include "core/base/json.h"
#include "core/formats/tables/arrow_schema.h"
#include "core/loaders/tables/lists.h"
#include "tests/lib/evaluate.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct text text = {(const char *)bytes, size};
    double values[3];
    size_t count;
    number_list_parse(text, 1, values, COUNT_OF(values), &count);
    arrow_column_is_duration(text, 1);

    const char *newline = memchr(bytes, '\n', size);
    json_t *files = json_pack("{ss}", "k=1/a.csv", "day,label,p\n2026-03-14,1,\"[0.2, 0.8]\"\n");
    if (newline) {
        json_put_text_key(&files, text_between(text.data, newline),
                          json_of_text(text_between(newline + 1, text.data + size)));
    }
    json_decref(evaluate_job(json_pack("{s{s{so} s{s[ss] ss} ss} s[s] s{si}}", "dataset", "table",
                                       "files", files, "columns", "id", "k", "day", "score_", "p",
                                       "timezone", "Europe/Paris", "metrics",
                                       "classification.accuracy", "sample", "size", 2)));
    return 0;
}
