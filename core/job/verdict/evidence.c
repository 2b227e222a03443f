#include "core/job/verdict/evidence.h"

#include "core/job/verdict/change.h"

double judging_compare(const struct judging *judging, double before, double after)
{
    enum direction direction = judging->result->spec.metric->direction;
    return threshold_is_percent(judging->threshold)
               ? change_worsening_percent(direction, before, after)
               : change_worsening(direction, before, after);
}

static double value_in(const struct cell *cell, size_t draw)
{
    return draw == NOT_SET ? cell->score.value : cell->draws[draw].value;
}

struct comparands evidence_comparands(const struct evidence *evidence, size_t draw)
{
    const struct cell *cells = evidence->cells;
    if (evidence->judging->threshold->kind != LIMIT_GAP) {
        size_t last = evidence->count - 1;
        return (struct comparands){0, last, value_in(cells, draw), value_in(&cells[last], draw)};
    }
    struct extremes gap = {0};
    for (size_t i = 0; i < evidence->count; i++) {
        extremes_add(&gap, evidence->judging->result->spec.metric->direction,
                     value_in(&cells[i], draw));
    }
    return (struct comparands){gap.best_index, gap.worst_index, gap.best, gap.worst};
}

double evidence_observe(const struct evidence *evidence, size_t draw)
{
    struct comparands pair = evidence_comparands(evidence, draw);
    return evidence->judging->threshold->kind == LIMIT_RANGE
               ? pair.after
               : judging_compare(evidence->judging, pair.before, pair.after);
}
