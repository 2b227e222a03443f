#include "core/job/verdict/champion.h"

#include "core/job/verdict/change.h"

const char *results_incomparable(const json_t *result, const json_t *other)
{
    static const struct {
        const char *key;
        const char *reason;
    } shared[] = {
        {"metric", "the metric is another one"},
        {"version", "the metric's version differs"},
        {"config", "the metric's config differs"},
        {"truth_fingerprint",
         "the truth differs: other samples, labels, weights or groups were scored"},
    };
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        const json_t *own = json_object_get(result, shared[i].key);
        if (json_is_null(own) || !json_equal(own, json_object_get(other, shared[i].key))) {
            return shared[i].reason;
        }
    }
    return NULL;
}

static const json_t *member_of(const json_t *holder, const char *section, struct text key)
{
    return json_object_getn(json_object_get(holder, section), key.data, key.size);
}

/* A setting that only one side has recorded is no difference. */
static bool differ_in(const json_t *own, const json_t *stored, const char *key)
{
    const json_t *a = json_object_get(own, key);
    const json_t *b = json_object_get(stored, key);
    if (json_is_number(a) && json_is_number(b)) {
        return json_number_value(a) != json_number_value(b);
    }
    return a && b && !json_is_null(a) && !json_is_null(b) && !json_equal(a, b);
}

/* That with the same key, else any of the same metric, config and dataset. */
static const json_t *find_comparable(json_t *results, const json_t *same_key,
                                     const json_t *described)
{
    if (same_key && !results_incomparable(described, same_key)) {
        return same_key;
    }
    const char *key;
    json_t *stored;
    json_object_foreach (results, key, stored) {
        if (!results_incomparable(described, stored) && !differ_in(described, stored, "dataset")) {
            return stored;
        }
    }
    return NULL;
}

static const char *why_none_is_comparable(const json_t *run, const json_t *same_key,
                                          const json_t *described)
{
    if (!run) {
        return "there is no such run, or it has not ended";
    }
    if (!json_object_size(json_object_get(run, "results"))) {
        return "that run failed or was cancelled";
    }
    return same_key ? results_incomparable(described, same_key) : "that run has no such result";
}

static bool is_half_written(const json_t *run, const json_t *stored, const struct dataset *own)
{
    const char *name = json_string_at(stored, "dataset");
    const json_t *dataset = name ? member_of(run, "datasets", text_of(name)) : NULL;
    const json_t *count = json_object_get(dataset, "units_with_predictions");
    return count &&
           looks_half_written((size_t)json_integer_value(count), own->units_with_predictions);
}

/* A system that gives up where the going is hard scores better on what is left. */
static bool wins_on_less(const struct result *result, const json_t *described, const json_t *stored)
{
    const struct family *family = result->spec.family;
    return family->covers_less &&
           family->covers_less(json_object_get(described, "protocol"),
                               json_object_get(stored, "protocol")) &&
           change_worsening(result->spec.metric->direction,
                            json_number_value(json_object_get(stored, "value")),
                            result->branches[CLEAN_BRANCH].whole.score.value) < 0;
}

struct counterpart champion_counterpart(const struct evaluation *evaluation,
                                        const struct result *result, const json_t *described)
{
    const json_t *run = evaluation->champion;
    json_t *results = json_object_get(run, "results");
    const json_t *same_key = json_object_get(results, result->spec.key);
    const json_t *stored = find_comparable(results, same_key, described);
    struct counterpart counterpart = {described, stored, .run_id = json_string_at(run, "id")};
    if (!stored) {
        counterpart.incomparable = why_none_is_comparable(run, same_key, described);
    } else if (is_half_written(run, stored, result->subject->base)) {
        counterpart.incomparable =
            "that run has detections on under 90% as many images as this one, so its input may be "
            "half written; if it is whole, run it again with \"complete\": true in the dataset";
    } else if (wins_on_less(result, described, stored)) {
        counterpart.doubt = "it scores better than that run on less of the trajectory";
    }
    return counterpart;
}

/* Draws come from reading the run's predictions again, and count only if they are the same. */
static void add_draws(const struct evaluation *evaluation, const struct result *result,
                      struct address address, struct cell *cell)
{
    address.branch = champion_branch(evaluation->job);
    struct cell again = cell_at(result, address);
    if (!again.units || !numbers_agree(again.score.value, cell->score.value)) {
        cell->no_interval = "a paired interval needs that run's predictions, "
                            "which can no longer be read as they were";
        return;
    }
    cell->score = again.score;
    cell->draws = again.draws;
    cell->units = again.units;
    cell->no_interval = again.no_interval;
}

/* The same entry of this run's result and of its counterpart. */
struct entries {
    const json_t *own;
    const json_t *stored;
};

static bool descend(struct entries *entries, const char *section, struct text key)
{
    entries->own = member_of(entries->own, section, key);
    entries->stored = member_of(entries->stored, section, key);
    return entries->stored != NULL;
}

/* Each of these moves `entries` towards the address, and returns what stands in the way or NULL. */
static const char *find_branch(const struct job_variant *variant, struct entries *entries)
{
    if (variant && !descend(entries, "variants", text_of(variant->name))) {
        return "that run has no such variant";
    }
    if (differ_in(entries->own, entries->stored, "transform") ||
        differ_in(entries->own, entries->stored, "severity")) {
        return "that run's variant of this name has another transform or severity";
    }
    return differ_in(entries->own, entries->stored, "basis")
               ? "that run's value has another basis: see `basis` in the two results"
               : NULL;
}

static const char *find_value(const struct job *job, struct address address,
                              struct entries *entries)
{
    if (address.slicing != NOT_SET) {
        if (!descend(entries, "slices", text_of(job->slicings[address.slicing].name))) {
            return "that run was not sliced this way";
        }
        if (differ_in(entries->own, entries->stored, "fingerprint")) {
            return "that run sorted the samples into other groups";
        }
        if (!descend(entries, "groups", address.group)) {
            return "that run has no such group";
        }
    }
    if (address.class_name.data && !descend(entries, "classes", address.class_name)) {
        return "that run has no value for this class";
    }
    return json_is_number(json_object_get(entries->stored, "value"))
               ? NULL
               : "that run's value is undefined";
}

struct cell champion_cell(const struct evaluation *evaluation, const struct result *result,
                          struct counterpart counterpart, struct address address)
{
    struct entries entries = {counterpart.described, counterpart.stored};
    const char *reason = counterpart.incomparable;
    reason =
        reason ? reason : find_branch(branch_variant(evaluation->job, address.branch), &entries);
    const char *doubt = json_string_at(entries.stored, "doubt");
    reason = reason ? reason : find_value(evaluation->job, address, &entries);
    if (reason) {
        return (struct cell){.score = score_undefined(reason, 0)};
    }
    struct cell cell = {
        .score = score_of(json_number_value(json_object_get(entries.stored, "value")),
                          json_number_value(json_object_get(entries.stored, "samples"))),
        .doubt = doubt,
    };
    add_draws(evaluation, result, address, &cell);
    return cell;
}
