#include "server/runtime/histogram.h"

#include <inttypes.h>

#include "server/runtime/clock.h"

/* In seconds. The last bucket has no bound. */
static const double bounds[HISTOGRAM_BUCKETS - 1] = {0.0001, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25,
                                                     1,      2.5,   10,     30,   120,   600};

void histogram_add(struct histogram *histogram, int64_t duration)
{
    size_t bucket = 0;
    while (bucket < COUNT_OF(bounds) && clock_seconds(duration) > bounds[bucket]) {
        bucket++;
    }
    atomic_fetch_add_explicit(&histogram->counts[bucket], 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&histogram->sum, duration, memory_order_relaxed);
}

void histogram_write(struct buffer *out, const struct histogram *histogram, const char *name,
                     const char *label, const char *value)
{
    uint64_t up_to[HISTOGRAM_BUCKETS];
    uint64_t total = 0;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        total += atomic_load(&histogram->counts[i]);
        up_to[i] = total;
    }
    if (total == 0) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        buffer_printf(out, "%s_bucket{%s=\"%s\",le=\"%g\"} %" PRIu64 "\n", name, label, value,
                      bounds[i], up_to[i]);
    }
    buffer_printf(out, "%s_bucket{%s=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", name, label, value, total);
    buffer_printf(out, "%s_sum{%s=\"%s\"} %.6f\n", name, label, value,
                  clock_seconds(atomic_load(&histogram->sum)));
    buffer_printf(out, "%s_count{%s=\"%s\"} %" PRIu64 "\n", name, label, value, total);
}
