#include "core/metrics/classification/confusion.h"

#include "core/base/cpu.h"
#include "core/base/sum.h"
#include "core/metrics/classification/decisions.h"
#include "core/metrics/tabular/code_map.h"
#include "core/metrics/tabular/row_function.h"

enum {
    HITS,
    MISSES,
    FALSE_ALARMS,
    KINDS,
    FEW_CLASSES = 6 /* up to here, a vector pass for each class beats one scattering pass */
};

struct confusion_request {
    const struct codes *labels, *decisions;
    size_t code_count;
};

struct confusion_pass {
    struct confusion_request request;
    struct code_map code_map;
};

VECTORISED static void count_class(const uint32_t *labels, const uint32_t *decisions, size_t count,
                                   uint32_t entry, double *totals)
{
    uint32_t actual = 0, predicted = 0, hits = 0;
    for (size_t i = 0; i < count; i++) {
        actual += labels[i] == entry;
        predicted += decisions[i] == entry;
        hits += (labels[i] == entry) & (decisions[i] == entry);
    }
    totals[HITS] += hits;
    totals[MISSES] += actual - hits;
    totals[FALSE_ALARMS] += predicted - hits;
}

static void count_block(const void *user_data, const struct row_block *block, double *totals)
{
    const struct confusion_pass *pass = user_data;
    uint32_t labels[BLOCK_ROWS], decisions[BLOCK_ROWS];
    code_map_entries(pass->code_map, block, *pass->request.labels, labels);
    code_map_entries(pass->code_map, block, *pass->request.decisions, decisions);
    if (!block->weights && pass->code_map.count <= FEW_CLASSES) {
        for (uint32_t entry = 0; entry < pass->code_map.count; entry++) {
            count_class(labels, decisions, block->count, entry, totals + KINDS * (size_t)entry);
        }
        return;
    }
    for (size_t i = 0; i < block->count; i++) {
        double weight = block_weight(block, i);
        size_t wrong = labels[i] != decisions[i];
        totals[KINDS * (size_t)labels[i] + wrong * MISSES] += weight;
        totals[KINDS * (size_t)decisions[i] + FALSE_ALARMS] += weight * (double)wrong;
    }
}

static void summarise(struct confusion_counts *confusion, struct class_counts *classes,
                      struct code_map code_map, const double *totals)
{
    struct sum total = {0}, correct = {0};
    for (size_t entry = 0; entry < code_map.count; entry++, totals += KINDS) {
        if (totals[HITS] + totals[MISSES] + totals[FALSE_ALARMS] > 0) {
            classes[confusion->class_count++] =
                (struct class_counts){code_map_code(code_map, entry), totals[HITS], totals[MISSES],
                                      totals[FALSE_ALARMS], 0};
            sum_add(&total, totals[HITS] + totals[MISSES]);
            sum_add(&correct, totals[HITS]);
        }
    }
    confusion->classes = classes;
    confusion->total = sum_value(total);
    confusion->correct = sum_value(correct);
    for (size_t i = 0; i < confusion->class_count; i++) {
        double others = confusion->total - counts_actual(&classes[i]);
        classes[i].rejections = fmax(0, others - classes[i].false_alarms);
    }
}

static bool build_confusion(const struct scope *scope, const void *key, const void **shared,
                            struct error *error)
{
    const struct confusion_request *request = key;
    struct confusion_pass pass = {.request = *request};
    if (!code_map_get(scope, request->labels, request->decisions, request->code_count,
                      &pass.code_map, error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    size_t entries = pass.code_map.count, width = KINDS * entries;
    double *totals = ARENA_NEW(arena, double, width);
    struct class_counts *classes = ARENA_NEW(arena, struct class_counts, entries);
    struct confusion_counts *confusion = ARENA_NEW(arena, struct confusion_counts, 1);
    if (!totals || !classes || !confusion) {
        return FAIL_MEMORY(error);
    }
    struct weighted_rows rows = rows_weighted(scope);
    if (!rows_total(&rows, count_block, &pass, totals, width, error)) {
        return false;
    }
    *confusion =
        (struct confusion_counts){.labels = request->labels, .decisions = request->decisions};
    summarise(confusion, classes, pass.code_map, totals);
    *shared = confusion;
    return true;
}

bool confusion_get(const struct scope *scope, const struct class_task *task,
                   const struct confusion_counts **confusion, struct error *error)
{
    struct confusion_request request = {&task->label->codes, NULL, task_code_count(task)};
    return decisions_get(scope, task, &request.decisions, error) &&
           SCOPE_CACHED(scope, CACHE_RESAMPLE, build_confusion, request, confusion, error);
}

double confusion_support(const struct confusion_counts *confusion)
{
    double rarest = confusion->total, labelled = 0;
    for (size_t i = 0; i < confusion->class_count; i++) {
        double actual = counts_actual(&confusion->classes[i]);
        if (actual > 0) {
            rarest = fmin(rarest, actual);
            labelled++;
        }
    }
    return rarest * labelled;
}

struct class_counts confusion_of_class(const struct confusion_counts *confusion, uint32_t code)
{
    for (size_t i = 0; i < confusion->class_count; i++) {
        if (confusion->classes[i].code == code) {
            return confusion->classes[i];
        }
    }
    return (struct class_counts){.code = code, .rejections = confusion->total};
}

struct score class_rate_of(const struct scope *scope, enum class_rate rate,
                           const struct class_counts *counts)
{
    switch (rate) {
    case RATE_PRECISION:
        return score_share(scope, counts->hits, counts_predicted(counts),
                           "no row is predicted positive");
    case RATE_RECALL:
        return score_share(scope, counts->hits, counts_actual(counts),
                           "no row has a positive label");
    case RATE_SPECIFICITY:
        return score_share(scope, counts->rejections, counts->rejections + counts->false_alarms,
                           "no row has a negative label");
    case RATE_F1:
        break;
    }
    struct score score =
        score_ratio(2 * counts->hits, counts_actual(counts) + counts_predicted(counts),
                    "no row is positive in its label or its prediction");
    score.samples = counts_actual(counts) + counts->false_alarms;
    return score;
}
