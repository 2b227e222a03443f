#include "core/job/verdict/check_part.h"

#include "core/job/results/change.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"pass", "na", "fail"};
    return names[verdict];
}

static double number_in(const struct metric_value *value, size_t resample)
{
    return resample == NOT_SET ? value->score.value : value->resamples[resample].value;
}

struct compared_pair check_pair(const struct check *check, struct part_values values,
                                size_t resample)
{
    if (check->threshold->kind != LIMIT_GAP) {
        size_t last = values.count - 1;
        return (struct compared_pair){0, last, number_in(&values.values[0], resample),
                                      number_in(&values.values[last], resample)};
    }
    struct extremes gap = {0};
    for (size_t i = 0; i < values.count; i++) {
        extremes_add(&gap, check->metric->spec.direction, number_in(&values.values[i], resample));
    }
    return (struct compared_pair){gap.best_index, gap.worst_index, gap.best, gap.worst};
}

double check_observe(const struct check *check, double before, double after)
{
    enum direction direction = check->metric->spec.direction;
    if (check->threshold->kind == LIMIT_RANGE) {
        return after;
    }
    return threshold_is_percent(check->threshold)
               ? change_worsening_percent(direction, before, after)
               : change_worsening(direction, before, after);
}

double part_excess(const struct threshold *threshold, const struct check_part *part)
{
    return isnan(part->observed)
               ? INFINITY
               : fmax(threshold->min - part->observed, part->observed - threshold->max);
}

bool part_is_worse(const struct threshold *threshold, const struct check_part *part,
                   const struct check_part *other)
{
    return part->verdict != other->verdict
               ? part->verdict > other->verdict
               : part_excess(threshold, part) > part_excess(threshold, other);
}
