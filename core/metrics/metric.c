#include "core/metrics/metric.h"

const struct metric_set *const metric_sets[] = {
#define METRICS(name) &name##_metrics,
#include "core/metrics/metrics.def"
#undef METRICS
    NULL};

const struct metric *metric_find(const char *full_name, const struct metric_set **set)
{
    const char *dot = strchr(full_name, '.');
    for (const struct metric_set *const *each = metric_sets; dot && *each; each++) {
        if (!text_is(text_between(full_name, dot), (*each)->family->name)) {
            continue;
        }
        for (size_t i = 0; i < (*each)->count; i++) {
            if (strcmp((*each)->metrics[i].name, dot + 1) == 0) {
                if (set) {
                    *set = *each;
                }
                return &(*each)->metrics[i];
            }
        }
    }
    return NULL;
}
