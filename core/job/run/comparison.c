#include "core/job/run/comparison.h"

#include "core/job/verdict/change.h"

enum {
    MOVED_LIMIT = 10
};

struct move {
    struct address address;
    double before;
    double after;
};

/* Largest first. */
struct moves {
    struct move items[MOVED_LIMIT];
    size_t count;
};

static void offer_move(const struct evaluation *evaluation, const struct result *result,
                       struct counterpart counterpart, struct address address, struct moves *moves)
{
    struct move move = {address,
                        champion_cell(evaluation, result, counterpart, address).score.value,
                        cell_at(result, address).score.value};
    double size = fabs(change_worsening(HIGHER_IS_BETTER, move.before, move.after));
    size_t at = moves->count;
    if (!(size > 0)) {
        return;
    }
    for (; at > 0 && fabs(moves->items[at - 1].after - moves->items[at - 1].before) < size; at--) {
        if (at < MOVED_LIMIT) {
            moves->items[at] = moves->items[at - 1];
        }
    }
    if (at < MOVED_LIMIT) {
        moves->items[at] = move;
        moves->count += moves->count < MOVED_LIMIT;
    }
}

static json_t *move_to_json(const struct job *job, const struct move *move)
{
    json_t *object = json_object();
    if (move->address.class_name.data) {
        json_put(&object, "class", json_of_text(move->address.class_name));
    } else {
        json_put(&object, "column", json_string(job->slicings[move->address.slicing].name));
        json_put(&object, "group", json_of_text(move->address.group));
    }
    json_put(&object, "before", json_of_number(move->before));
    json_put(&object, "after", json_of_number(move->after));
    json_put(&object, "change", json_of_number(move->after - move->before));
    return object;
}

static json_t *moved_most(const struct evaluation *evaluation, const struct result *result,
                          struct counterpart counterpart)
{
    const struct measurement *clean = &result->branches[CLEAN_BRANCH];
    struct moves moves = {.count = 0};
    for (size_t i = 0; i < clean->whole.class_count; i++) {
        struct address address = WHOLE_ADDRESS;
        address.class_name = clean->whole.classes[i].name;
        offer_move(evaluation, result, counterpart, address, &moves);
    }
    for (size_t slicing = 0; clean->groups && slicing < evaluation->job->slicing_count; slicing++) {
        const struct partition *partition = &result->subject->partitions[slicing];
        for (size_t i = 0; i < partition->count; i++) {
            struct address address = {CLEAN_BRANCH, slicing, partition->groups[i].name, i, {0}};
            offer_move(evaluation, result, counterpart, address, &moves);
        }
    }
    json_t *list = json_array();
    for (size_t i = 0; i < moves.count; i++) {
        json_push(&list, move_to_json(evaluation->job, &moves.items[i]));
    }
    return list;
}

json_t *comparison_to_json(const struct evaluation *evaluation, const struct result *result,
                           struct counterpart counterpart)
{
    enum direction direction = result->spec.metric->direction;
    struct score before = champion_cell(evaluation, result, counterpart, WHOLE_ADDRESS).score;
    struct score after = cell_at(result, WHOLE_ADDRESS).score;
    double percent = change_worsening_percent(direction, before.value, after.value);
    const char *reason = before.reason    ? before.reason
                         : after.reason   ? after.reason
                         : isnan(percent) ? CHANGE_FROM_ZERO
                                          : NULL;
    return json_pack("{ss? so so so so so so}", "run", counterpart.run_id, "value",
                     json_of_number(before.value), "change",
                     json_of_number(after.value - before.value), "regression",
                     json_of_number(change_worsening(direction, before.value, after.value)),
                     "regression_percent", json_of_number(percent), "reason",
                     json_of_string(reason), "moved", moved_most(evaluation, result, counterpart));
}
