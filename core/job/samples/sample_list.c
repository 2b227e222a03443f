#include "core/job/samples/sample_list.h"

#include <assert.h>

#include "core/job/measure/inputs.h"

enum {
    UNASKED_DRAWING_BYTES = 128 << 10,
    TREE_BYTES_PER_BYTE = 6 /* what jansson holds for a sample, which is not the arena's */
};

struct ranked_unit {
    uint32_t unit;
    size_t group;
    double harm; /* its loss, less that in the baseline */
};

/* The units with most harm, worst first. On a tie, the one that was offered first. */
struct unit_ranking {
    const double *losses;
    const double *baseline_losses; /* or NULL */
    size_t limit;
    struct ranked_unit worst[SAMPLE_LIST_LIMIT];
    size_t count;
    size_t total;
};

static void rank_units(struct unit_ranking *ranking, struct selection selection, size_t group)
{
    for (size_t i = 0; i < selection.count; i++) {
        size_t unit = selection_unit(selection, i);
        double harm =
            ranking->losses[unit] - (ranking->baseline_losses ? ranking->baseline_losses[unit] : 0);
        bool is_full = ranking->count == ranking->limit;
        ranking->total += harm > 0;
        if (!(harm > 0) ||
            (is_full && (!ranking->limit || harm <= ranking->worst[ranking->limit - 1].harm))) {
            continue;
        }
        size_t at = is_full ? ranking->limit - 1 : ranking->count++;
        for (; at > 0 && ranking->worst[at - 1].harm < harm; at--) {
            ranking->worst[at] = ranking->worst[at - 1];
        }
        ranking->worst[at] = (struct ranked_unit){(uint32_t)unit, group, harm};
    }
}

/* The whole of a prediction set, for an explainer to look at. */
static struct scope explained_scope(const struct context *scratch, const struct sample_query *query,
                                    const struct prediction_set *set)
{
    struct scope scope = set->scopes[query->metric->dataset->kind];
    scope.context = scratch;
    scope.explained_class = query->class_name;
    scope.omits_drawing = query->omits_drawing;
    return scope;
}

static bool find_losses(const struct context *scratch, const struct sample_query *query,
                        const struct prediction_set *set, const double **found, struct error *error)
{
    const struct job_metric *spec = &query->metric->spec;
    struct scope scope = explained_scope(scratch, query, set);
    struct loss_cache uncached = {.arena = scratch->arena};
    struct loss_cache *cache = query->class_name.data ? &uncached : query->cache;
    double **losses = set == query->set ? &cache->own : &cache->baseline;
    if (!*losses) {
        *losses = ARENA_NEW(cache->arena, double, scope.dataset->unit_count);
        if (!(*losses || FAIL_MEMORY(error)) ||
            !spec->metric->explainer->losses(&scope, &spec->config, *losses, error)) {
            return false;
        }
    }
    *found = *losses;
    return true;
}

static bool find_facts(const struct context *scratch, const struct sample_query *query,
                       const struct prediction_set *set, size_t unit, json_t **facts,
                       struct error *error)
{
    const struct job_metric *spec = &query->metric->spec;
    struct scope scope = explained_scope(scratch, query, set);
    return spec->metric->explainer->describe(&scope, &spec->config, unit, facts, error);
}

/* Moves what there is to draw from the facts up into the sample, so that the facts stay flat. */
static void lift_drawing(json_t **sample, json_t *facts)
{
    static const char *const keys[] = {"size", "normalized", "shapes", "shapes_omitted"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *value = json_object_get(facts, keys[i]);
        if (value && (i >= 2 || json_object_get(facts, "shapes"))) {
            json_put(sample, keys[i], json_incref(value));
            json_object_del(facts, keys[i]);
        }
    }
}

static bool add_baseline(const struct context *scratch, const struct sample_query *query,
                         const struct unit_ranking *ranking, size_t unit, json_t **sample,
                         struct error *error)
{
    assert(ranking->baseline_losses);
    bool is_champion = query->baseline->is_champion;
    json_put(sample, is_champion ? "champion_loss" : "clean_loss",
             json_of_count(ranking->baseline_losses[unit]));
    if (!json_object_get(*sample, "shapes")) {
        return true;
    }
    json_t *facts = NULL;
    bool found = find_facts(scratch, query, query->baseline, unit, &facts, error);
    if (found && json_object_get(facts, "shapes")) {
        json_put(sample, is_champion ? "champion_shapes" : "clean_shapes",
                 json_incref(json_object_get(facts, "shapes")));
    }
    json_decref(facts);
    return found;
}

static bool describe_sample(const struct context *scratch, const struct sample_query *query,
                            const struct unit_ranking *ranking, struct ranked_unit ranked,
                            json_t **sample, struct error *error)
{
    const struct measured_metric *metric = query->metric;
    const struct job_variant *variant = query->set->variant;
    const char *kind = !query->baseline               ? "worst"
                       : query->baseline->is_champion ? "regressed"
                                                      : "broken";
    json_t *facts = NULL;
    if (!find_facts(scratch, query, query->set, ranked.unit, &facts, error)) {
        return false;
    }
    *sample = json_pack(
        "{ss ss ss? so sI so so ss}", "kind", kind, "result", metric->spec.key, "variant",
        variant ? variant->name : NULL, "check",
        query->check == NOT_SET ? json_null() : json_integer((json_int_t)query->check), "total",
        (json_int_t)ranking->total, "id", unit_id_to_json(metric->dataset->base, ranked.unit),
        "loss", json_of_count(ranking->losses[ranked.unit]), "loss_is",
        metric->spec.metric->explainer->loss);
    if (query->class_name.data) {
        json_put(sample, "class", json_of_text(query->class_name));
    }
    if (query->groups) {
        json_put(sample, "group", json_of_text(query->groups->names.texts[ranked.group]));
    }
    lift_drawing(sample, facts);
    json_put(sample, "facts", facts);
    return (!query->baseline ||
            add_baseline(scratch, query, ranking, ranked.unit, sample, error)) &&
           (*sample || FAIL_MEMORY(error));
}

/* Much quicker than writing it out. */
static size_t estimate_bytes(json_t *value)
{
    size_t bytes = json_is_string(value) ? json_text_size(json_text(value))
                   : json_is_real(value) ? 20
                                         : 8;
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        bytes += strlen(key) + estimate_bytes(member);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        bytes += estimate_bytes(json_array_get(value, i));
    }
    return bytes;
}

static bool fill_list(const struct context *scratch, const struct sample_query *query,
                      struct sample_list *list, uint32_t *units, struct error *error)
{
    struct unit_ranking ranking = {.limit = query->limit};
    if (!find_losses(scratch, query, query->set, &ranking.losses, error) ||
        (query->baseline &&
         !find_losses(scratch, query, query->baseline, &ranking.baseline_losses, error))) {
        return false;
    }
    if (!query->groups) {
        rank_units(&ranking, (struct selection){NULL, query->metric->dataset->base->unit_count}, 0);
    }
    for (size_t i = 0; query->groups && i < query->chosen_count; i++) {
        rank_units(&ranking, query->groups->units[query->chosen_groups[i]],
                   query->chosen_groups[i]);
    }
    list->total = ranking.total;
    struct sample_query current = *query;
    for (size_t i = 0; i < ranking.count; i++) {
        current.omits_drawing = query->is_unasked && list->bytes > UNASKED_DRAWING_BYTES;
        json_t *sample = NULL;
        bool is_described =
            describe_sample(scratch, &current, &ranking, ranking.worst[i], &sample, error);
        size_t bytes = estimate_bytes(sample);
        if (!is_described || list->bytes + bytes > query->byte_limit) {
            json_decref(sample);
            return is_described;
        }
        list->bytes += bytes;
        units[i] = ranking.worst[i].unit;
        if (json_array_append_new(list->samples, sample) != 0) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

bool sample_list_create(const struct evaluation *evaluation, const struct sample_query *query,
                        struct sample_list **list, struct error *error)
{
    struct arena *arena = evaluation->context->arena;
    uint32_t *units = ARENA_NEW(arena, uint32_t, query->limit);
    json_t *samples = json_owned_by(arena, json_array());
    struct context scratch;
    *list = ARENA_NEW(arena, struct sample_list, 1);
    if (!units || !samples || !*list ||
        !context_with_scratch(&query->set->context, &scratch, error)) {
        return FAIL_MEMORY(error);
    }
    scratch.warnings = NULL;
    **list = (struct sample_list){.metric = query->metric,
                                  .variant = query->set->variant,
                                  .samples = samples,
                                  .units = units};
    bool filled =
        context_may_continue(&scratch, error) && fill_list(&scratch, query, *list, units, error);
    arena_destroy(scratch.arena);
    return filled &&
           (arena_charge(arena, TREE_BYTES_PER_BYTE * (*list)->bytes) || FAIL_MEMORY(error));
}
