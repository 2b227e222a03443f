#include "server/inference/tally.h"

#include <stdio.h>

#include "server/inference/matching.h"

void tally_miss(struct tally *tally, enum miss kind, size_t unit, const char *detail)
{
    struct misses *misses = &tally->misses[kind];
    if (misses->count++ == 0 || unit < misses->unit) {
        misses->unit = unit;
        snprintf(misses->detail, sizeof misses->detail, "%s", detail);
    }
}

void tally_boxes(struct tally *tally, const struct answer *answer)
{
    /* Models overshoot the image's edge a little. */
    const double edge = 1.5;
    tally->boxes += answer->count;
    for (size_t i = 0; i < answer->count; i++) {
        struct corners box = answer->predictions[i].box;
        tally->boxes_past_one += box.right > edge || box.bottom > edge;
    }
}

static void write_misses(struct buffer *out, const struct tally *tally, const struct dataset *units)
{
    static const char *const phrases[MISS_KINDS] = {
        [MISS_ABSENT] = "with no JPEG or PNG of that name in dataset.images",
        [MISS_AMBIGUOUS] = "with a name that fits several files or labels",
        [MISS_UNREADABLE] = "that cannot be read",
        [MISS_FAILED] = "whose call failed",
        [MISS_NOT_SENT] = "not sent once the model kept failing",
    };
    const char *separator = ": ";
    for (enum miss kind = 0; kind < MISS_KINDS; kind++) {
        const struct misses *misses = &tally->misses[kind];
        if (misses->count > 0) {
            buffer_printf(out, "%s%zu %s (%s%.*s%s%s)", separator, misses->count, phrases[kind],
                          misses->count > 1 ? "such as " : "",
                          TEXT_ARGS(matching_name(units, misses->unit)),
                          misses->detail[0] ? ": " : "", misses->detail);
            separator = "; ";
        }
    }
}

bool tally_explain(struct arena *arena, const struct tally *tally, const struct dataset *units,
                   const char **reason)
{
    size_t missing = 0;
    for (enum miss kind = 0; kind < MISS_KINDS; kind++) {
        missing += tally->misses[kind].count;
    }
    struct buffer out = {.arena = arena};
    if (missing > 0) {
        buffer_printf(&out, "%zu of %zu images %s missing a prediction", missing, units->unit_count,
                      missing == 1 ? "is" : "are");
        write_misses(&out, tally, units);
    } else if (tally->boxes > 0 && tally->boxes_past_one == 0) {
        /* Scored as pixels they would give 0 on both sides, and no degradation. */
        buffer_puts(&out, "the model's boxes look normalized (all within 0..1) where pixels are "
                          "expected; with open_inference, set outputs.normalized");
    }
    *reason = out.data;
    return !out.failed;
}
