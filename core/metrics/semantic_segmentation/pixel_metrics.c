/* Semantic segmentation: IoU, Dice and accuracy from pixel counts that are summed over the images,
 * as mmsegmentation's IoUMetric computes them. */
#include <sys/param.h>

#include "core/data/label_maps.h"
#include "core/metrics/chart.h"
#include "core/metrics/metric.h"

enum pixel_metric {
    PIXEL_IOU,
    PIXEL_DICE,
    PIXEL_CLASS_ACCURACY,
    PIXEL_ACCURACY
};

static const char NO_PIXELS[] = "there are no true pixels to score";

struct class_pixel_totals {
    double truth, predicted, hits;
    double images;      /* that have the class on either side */
    double true_images; /* that have it in the truth */
};

struct pixel_totals {
    struct class_pixel_totals *classes;
    double images; /* that have a scored pixel */
};

static bool sum_pixels(const struct scope *scope, const void *key, const void **shared,
                       struct error *error)
{
    (void)key;
    const struct label_maps *maps = scope->dataset->content;
    struct arena *arena = scope->context->arena;
    struct pixel_totals *totals = ARENA_NEW(arena, struct pixel_totals, 1);
    struct class_pixel_totals *classes =
        ARENA_NEW(arena, struct class_pixel_totals, maps->class_count);
    if (!totals || !classes) {
        return FAIL_MEMORY(error);
    }
    totals->classes = classes;
    for (size_t position = 0; position < scope->selection.count; position++) {
        size_t unit = selection_unit(scope->selection, position);
        const struct label_map_counts *image = &maps->images[unit];
        double weight = scope->resample_counts ? scope->resample_counts[unit] : 1;
        totals->images += image->class_count > 0 ? weight : 0;
        for (uint32_t i = 0; weight > 0 && i < image->class_count; i++) {
            const struct class_pixels *pixels = &image->classes[i];
            struct class_pixel_totals *class = &classes[pixels->class_index];
            class->truth += weight * pixels->truth;
            class->predicted += weight * pixels->predicted;
            class->hits += weight * pixels->hits;
            class->images += weight;
            class->true_images += pixels->truth > 0 ? weight : 0;
        }
    }
    *shared = totals;
    return true;
}

static bool get_totals(const struct scope *scope, const struct pixel_totals **totals,
                       struct error *error)
{
    const void *shared;
    bool ok = scope_cached(scope, CACHE_RESAMPLE, sum_pixels, NULL, 0, &shared, error);
    *totals = ok ? shared : NULL;
    return ok;
}

/* Its samples are images, since the pixels of one image are far from independent. */
static struct score score_class(enum pixel_metric which, const struct class_pixel_totals *class)
{
    if (which == PIXEL_CLASS_ACCURACY) {
        return class->truth > 0 ? score_of(class->hits / class->truth, class->true_images)
                                : score_undefined("the truth has no pixel of this class", 0);
    }
    double both = class->truth + class->predicted;
    if (both == 0) {
        return score_undefined("neither the truth nor the predictions have this class", 0);
    }
    return score_of(which == PIXEL_IOU ? class->hits / (both - class->hits)
                                       : 2 * class->hits / both,
                    class->images);
}

static struct score score_pixels(const struct pixel_totals *totals, size_t class_count)
{
    double hits = 0, truth = 0;
    for (size_t i = 0; i < class_count; i++) {
        hits += totals->classes[i].hits;
        truth += totals->classes[i].truth;
    }
    return truth > 0 ? score_of(hits / truth, totals->images) : score_undefined(NO_PIXELS, 0);
}

static bool compute(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error)
{
    (void)config;
    const struct label_maps *maps = scope->dataset->content;
    enum pixel_metric which = (enum pixel_metric)metric->which;
    const struct pixel_totals *totals;
    if (!get_totals(scope, &totals, error)) {
        return false;
    }
    if (which == PIXEL_ACCURACY) {
        output->score = score_pixels(totals, maps->class_count);
        return true;
    }
    struct class_score *classes =
        ARENA_NEW(scope->context->arena, struct class_score, maps->class_count);
    if (!classes) {
        return FAIL_MEMORY(error);
    }
    double sum = 0, count = 0, fewest_images = INFINITY;
    for (size_t i = 0; i < maps->class_count; i++) {
        struct score score = score_class(which, &totals->classes[i]);
        if (!score.reason) {
            classes[output->class_count++] = (struct class_score){maps->class_names[i], score};
            sum += score.value;
            count++;
            fewest_images = MIN(fewest_images, score.samples);
        }
    }
    scope_warn_of_removed_classes(scope);
    output->classes = classes;
    output->score =
        count > 0 ? score_of(sum / count, totals->images) : score_undefined(NO_PIXELS, 0);
    output->score.support = count > 0 ? MIN(totals->images, fewest_images * count) : 0;
    return true;
}

static bool build_class_table(const struct scope *scope, const struct config *config,
                              json_t **chart, struct error *error)
{
    (void)config;
    const struct label_maps *maps = scope->dataset->content;
    const struct pixel_totals *totals;
    if (!get_totals(scope, &totals, error)) {
        return false;
    }
    json_t *table = chart_table("Pixels by class",
                                STRINGS("Class", "Images", "True", "Predicted", "Correct"), false);
    bool filled = table != NULL;
    for (size_t i = 0; filled && i < maps->class_count; i++) {
        const struct class_pixel_totals *class = &totals->classes[i];
        const double row[] = {class->true_images, class->truth, class->predicted, class->hits};
        filled = chart_add_row(table, maps->class_names[i], row, COUNT_OF(row));
    }
    return chart_finish(table, filled, chart, error);
}

static const struct detail class_table = {.name = "pixels_by_class", .build = build_class_table};

/* The mistakes in one image: in all, or for the class that is being explained. */
struct pixel_mistakes {
    double scored, missed, false_alarms;
    const struct class_pixels *most_missed;
};

static struct pixel_mistakes find_mistakes(const struct scope *scope, size_t unit)
{
    const struct label_maps *maps = scope->dataset->content;
    const struct label_map_counts *image = &maps->images[unit];
    struct text wanted = scope->explained_class;
    struct pixel_mistakes mistakes = {0};
    uint32_t most = 0;
    for (uint32_t i = 0; i < image->class_count; i++) {
        const struct class_pixels *class = &image->classes[i];
        mistakes.scored += class->truth;
        if (wanted.data && !text_equal(wanted, maps->class_names[class->class_index])) {
            continue;
        }
        uint32_t missed = class->truth - class->hits;
        mistakes.missed += missed;
        /* Over all classes, each false alarm is another class's miss. */
        mistakes.false_alarms += wanted.data ? class->predicted - class->hits : 0;
        if (missed > most) {
            most = missed;
            mistakes.most_missed = class;
        }
    }
    return mistakes;
}

static bool find_losses(const struct scope *scope, const struct config *config, double *losses,
                        struct error *error)
{
    (void)config, (void)error;
    for (size_t unit = 0; unit < scope->dataset->unit_count; unit++) {
        struct pixel_mistakes mistakes = find_mistakes(scope, unit);
        double wrong = mistakes.missed + mistakes.false_alarms;
        losses[unit] = wrong > 0 ? wrong / mistakes.scored : 0;
    }
    return true;
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    (void)config;
    const struct label_maps *maps = scope->dataset->content;
    struct pixel_mistakes mistakes = find_mistakes(scope, unit);
    *facts = json_pack("{s[II]}", "size", (json_int_t)maps->images[unit].width,
                       (json_int_t)maps->images[unit].height);
    json_put(facts, "scored_pixels", json_of_count(mistakes.scored));
    json_put(facts, "missed_pixels", json_of_count(mistakes.missed));
    if (scope->explained_class.data) {
        json_put(facts, "false_pixels", json_of_count(mistakes.false_alarms));
    } else if (mistakes.most_missed) {
        json_put(facts, "most_missed_class",
                 json_of_text(maps->class_names[mistakes.most_missed->class_index]));
    }
    return *facts || FAIL_MEMORY(error);
}

static const struct explainer explainer = {"share of pixels that are wrong", find_losses, describe};

static const struct family family = {
    .name = "semantic_segmentation",
    .display_name = "Semantic segmentation",
    .keywords = STRINGS("label map", "pixel", "Cityscapes", "ADE20K"),
    .data = DATA_LABEL_MAPS,
    .reference = "mmsegmentation's IoUMetric",
    .schema = "label_map_v1",
    .task_type = "semantic_segmentation",
    .required_columns = STRINGS("label_map"),
};

#define PIXEL_METRIC(kind)                                                                         \
    .which = (kind), .compute = compute, .explainer = &explainer,                                  \
    .details = DETAILS(&class_table), .has_classes = (kind) != PIXEL_ACCURACY,                     \
    .direction = HIGHER_IS_BETTER, .max = 1,                                                       \
    .protocol = "{\"convention\": \"pixel counts summed over images, as in mmsegmentation\"}"

#define PIXEL_EXAMPLE(value, explanation)                                                          \
    {                                                                                              \
        "{\"truth\": {\"files\": {\"a.pgm\": \"P2 6 1 255  0 0 0 0 1 255\"}}, "                    \
        "\"predictions\": {\"files\": {\"a.pgm\": \"P2 6 1 255  0 0 0 1 1 1\"}}}",                 \
            NULL, (value), (explanation)                                                           \
    }

#define SUMMED "Pixels are counted over all images together, without those that the truth ignores. "

static const struct metric metrics[] = {
    {PIXEL_METRIC(PIXEL_IOU), .name = "mean_iou", .display_name = "Mean IoU",
     .keywords = STRINGS("mIoU", "Jaccard"),
     .description = "How well each class's predicted area overlaps its true area, on average.",
     .methodology = SUMMED "A class's IoU is its correct pixels over the pixels that it has on "
                           "either side. The mean leaves out classes that neither side has.",
     .example = PIXEL_EXAMPLE(0.625, "Class 0 has an IoU of 3/4, and class 1 of 1/2.")},
    {PIXEL_METRIC(PIXEL_DICE), .name = "dice", .display_name = "Mean Dice",
     .keywords = STRINGS("mDice", "DSC", "Sorensen"),
     .description = "The F1 score of each class's pixels, on average.",
     .methodology = SUMMED "A class's Dice score is twice its correct pixels over its true and "
                           "predicted pixels together. The mean leaves out classes that neither "
                           "side has.",
     .example = PIXEL_EXAMPLE(16.0 / 21, "Class 0 scores 6/7, and class 1 scores 2/3.")},
    {PIXEL_METRIC(PIXEL_ACCURACY), .name = "pixel_accuracy", .display_name = "Pixel accuracy",
     .keywords = STRINGS("aAcc"),
     .description = "The share of pixels that get the right class. Large classes dominate it.",
     .methodology = SUMMED "It is the correct pixels over all scored pixels.",
     .example = PIXEL_EXAMPLE(0.8, "Four of the five scored pixels are right.")},
    {PIXEL_METRIC(PIXEL_CLASS_ACCURACY), .name = "mean_accuracy",
     .display_name = "Mean class accuracy", .keywords = STRINGS("mAcc"),
     .description = "The share of each class's true pixels that are found, on average.",
     .methodology =
         SUMMED "A class's accuracy is its correct pixels over its true pixels. The mean "
                "leaves out classes that the truth lacks.",
     .example = PIXEL_EXAMPLE(0.875, "Class 0 has 3/4 of its pixels found, and class 1 all.")}};

const struct metric_set semantic_segmentation_metrics = {&family, "pixel_counts", metrics,
                                                         COUNT_OF(metrics), METRIC_POINTWISE};
