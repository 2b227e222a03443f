#include "core/job/verdict/champion.h"

#include "core/job/verdict/change.h"

enum {
    MOVED_LIMIT = 10
};

const char *results_incomparable(const json_t *result, const json_t *other)
{
    static const struct {
        const char *key;
        const char *reason;
    } shared[] = {
        {"metric", "the metric is another one"},
        {"version", "the metric's version differs"},
        {"config", "the metric's config differs"},
        {"truth_fingerprint", "the truth differs: other samples, labels or weights were scored"},
    };
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        const json_t *own = json_object_get(result, shared[i].key);
        if (json_is_null(own) || !json_equal(own, json_object_get(other, shared[i].key))) {
            return shared[i].reason;
        }
    }
    return NULL;
}

struct counterpart champion_counterpart(const struct evaluation *evaluation,
                                        const struct result *result, const json_t *described)
{
    const json_t *run = evaluation->champion;
    json_t *results = json_object_get(run, "results");
    const json_t *same_key = json_object_get(results, result->spec.key);
    struct counterpart counterpart = {same_key, json_string_value(json_object_get(run, "id")),
                                      NULL};
    if (same_key && !results_incomparable(described, same_key)) {
        return counterpart;
    }
    const char *key;
    json_t *stored;
    json_object_foreach (results, key, stored) {
        if (!results_incomparable(described, stored) &&
            json_equal(json_object_get(described, "dataset"), json_object_get(stored, "dataset"))) {
            counterpart.stored = stored;
            return counterpart;
        }
    }
    counterpart.stored = NULL;
    counterpart.incomparable = !run       ? "compare_to names no run"
                               : same_key ? results_incomparable(described, same_key)
                                          : "the run to compare to has no such result";
    return counterpart;
}

static const json_t *member_of(const json_t *holder, const char *section, struct text key)
{
    return json_object_getn(json_object_get(holder, section), key.data, key.size);
}

static const char *string_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Draws come from reading the run's predictions again, and count only if they are the same. */
static void add_draws(const struct evaluation *evaluation, const struct result *result,
                      struct address address, struct cell *cell)
{
    address.branch = champion_branch(evaluation->job);
    struct cell again = cell_at(result, address);
    if (result->spec.dataset != MAIN_DATASET || !again.units ||
        !numbers_agree(again.score.value, cell->score.value)) {
        cell->no_interval = "a paired interval needs the predictions of the run to compare to, "
                            "which can no longer be read as they were";
        return;
    }
    cell->draws = again.draws;
    cell->units = again.units;
    cell->no_interval = again.no_interval;
}

struct cell champion_cell(const struct evaluation *evaluation, const struct result *result,
                          struct counterpart counterpart, struct address address)
{
    const struct job_variant *variant = branch_variant(evaluation->job, address.branch);
    const json_t *stored = counterpart.stored;
    if (variant) {
        stored = member_of(stored, "variants", text_of(variant->name));
    }
    const char *doubt = string_at(stored, "doubt");
    if (address.slicing != NOT_SET) {
        stored =
            member_of(stored, "slices", text_of(evaluation->job->slicings[address.slicing].name));
        stored = address.group.data ? member_of(stored, "groups", address.group) : NULL;
    }
    if (address.class_name.data) {
        stored = member_of(stored, "classes", address.class_name);
    }
    const json_t *value = json_object_get(stored, "value");
    if (!json_is_number(value)) {
        return (struct cell){.score =
                                 score_undefined(counterpart.incomparable
                                                     ? counterpart.incomparable
                                                     : "the run to compare to has no such value",
                                                 0)};
    }
    struct cell cell = {
        .score = score_of(json_number_value(value),
                          json_number_value(json_object_get(stored, "samples"))),
        .doubt = doubt,
    };
    add_draws(evaluation, result, address, &cell);
    return cell;
}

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

json_t *champion_comparison(const struct evaluation *evaluation, const struct result *result,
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
