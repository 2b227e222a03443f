#include "server/inference/missing_images.h"

#include <stdio.h>

#include "core/job/images/image_files.h"

void missing_images_add(struct missing_images *missing, enum missing_cause kind, size_t unit,
                        const char *detail)
{
    struct missing_count *count = &missing->by_cause[kind];
    if (count->count++ == 0 || unit < count->unit) {
        count->unit = unit;
        snprintf(count->detail, sizeof count->detail, "%s", detail);
    }
}

void missing_images_count_boxes(struct missing_images *missing, const struct model_answer *answer)
{
    /* Models overshoot the image's edge a little. */
    const double edge = 1.5;
    missing->boxes += answer->count;
    for (size_t i = 0; i < answer->count; i++) {
        struct corners box = answer->predictions[i].box;
        missing->boxes_past_one += box.right > edge || box.bottom > edge;
    }
}

static void write_causes(struct buffer *out, const struct missing_images *missing,
                         const struct dataset *units)
{
    static const char *const phrases[MISSING_CAUSE_COUNT] = {
        [MISSING_ABSENT] = "with no JPEG or PNG of that name in dataset.images",
        [MISSING_AMBIGUOUS] = "with a name that fits several files or labels",
        [MISSING_UNREADABLE] = "that cannot be read",
        [MISSING_FAILED] = "whose call failed",
        [MISSING_NOT_SENT] = "not sent once the model kept failing",
    };
    const char *separator = ": ";
    for (enum missing_cause kind = 0; kind < MISSING_CAUSE_COUNT; kind++) {
        const struct missing_count *count = &missing->by_cause[kind];
        if (count->count > 0) {
            buffer_printf(out, "%s%zu %s (%s%.*s%s%s)", separator, count->count, phrases[kind],
                          count->count > 1 ? "such as " : "",
                          TEXT_ARGS(unit_image_name(units, count->unit)),
                          count->detail[0] ? ": " : "", count->detail);
            separator = "; ";
        }
    }
}

bool missing_images_explain(struct arena *arena, const struct missing_images *missing,
                            const struct dataset *units, const char **reason)
{
    size_t total = 0;
    for (enum missing_cause kind = 0; kind < MISSING_CAUSE_COUNT; kind++) {
        total += missing->by_cause[kind].count;
    }
    struct buffer out = {.arena = arena};
    if (total > 0) {
        buffer_printf(&out, "%zu of %zu images %s missing a prediction", total, units->unit_count,
                      total == 1 ? "is" : "are");
        write_causes(&out, missing, units);
    } else if (missing->boxes > 0 && missing->boxes_past_one == 0) {
        /* Scored as pixels they would give 0 on both sides, and no degradation. */
        buffer_puts(&out, "the model's boxes look normalized (all within 0..1) where pixels are "
                          "expected; with open_inference, set outputs.normalized");
    }
    *reason = out.data;
    return !out.failed;
}
