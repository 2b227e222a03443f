#include "core/job/samples/samples.h"

#include <sys/param.h>

#include "core/job/results/change.h"
#include "core/job/verdict/judge.h"

enum {
    UNASKED_UNIT_LIMIT = 100000, /* larger datasets list samples only with "explain" */
    BROKEN_SAMPLES = 1000,       /* shared out among the variants */
    FAILING_SAMPLES = 2000,      /* shared out among the checks */
    SHORT_LIST = 10,
    CLASSES_PER_CHECK = 20,
    BYTES_PER_LIST = 1 << 20
};

bool samples_create(const struct evaluation *evaluation, struct run_samples *samples,
                    struct error *error)
{
    *samples = (struct run_samples){
        .evaluation = evaluation,
        .checks = ARENA_NEW(evaluation->context->arena, struct check_samples,
                            evaluation->job->threshold_count),
        .general_budget = {2000, 2000, 6 << 20},
        .failing_budget = {200, FAILING_SAMPLES, 6 << 20},
        .passing_budget = {50, (size_t)50 * SHORT_LIST, 1 << 20},
    };
    return samples->checks || FAIL_MEMORY(error);
}

static bool lists_samples(const struct job *job, const struct measured_metric *metric)
{
    const struct dataset *base = metric->dataset->base;
    return metric->spec.metric->explainer && base &&
           (job->explain || (base->unit_count <= UNASKED_UNIT_LIMIT && !base->ids_dropped));
}

bool samples_are_listed(const struct evaluation *evaluation, size_t dataset_index)
{
    for (size_t i = 0; i < evaluation->metric_count; i++) {
        const struct measured_metric *metric = &evaluation->metrics[i];
        if (metric->spec.dataset == dataset_index && lists_samples(evaluation->job, metric)) {
            return true;
        }
    }
    return false;
}

/* Appends a list to `*lists`, within a budget that has a list left. */
static bool add_list(const struct evaluation *evaluation, struct sample_query query,
                     struct sample_budget *budget, struct sample_list **lists, struct error *error)
{
    query.limit = MIN(MIN(query.limit, SAMPLE_LIST_LIMIT), budget->samples);
    query.byte_limit = MIN(budget->bytes, BYTES_PER_LIST);
    while (*lists) {
        lists = &(*lists)->next;
    }
    if (!sample_list_create(evaluation, &query, lists, error)) {
        return false;
    }
    budget->lists--;
    budget->samples -= json_array_size((*lists)->samples);
    budget->bytes -= (*lists)->bytes;
    return true;
}

static bool is_first_with_explainer(const struct evaluation *evaluation,
                                    const struct measured_metric *metric)
{
    for (const struct measured_metric *earlier = evaluation->metrics; earlier < metric; earlier++) {
        if (earlier->dataset == metric->dataset &&
            earlier->spec.metric->explainer == metric->spec.metric->explainer) {
            return false;
        }
    }
    return true;
}

/* In a query that is passed down, `baseline` is the one that is loaded, if any. */
static bool add_general_list(struct run_samples *samples, struct sample_query query,
                             struct error *error)
{
    const struct evaluation *evaluation = samples->evaluation;
    struct sample_budget *budget = &samples->general_budget;
    bool is_variant = query.set->variant != NULL;
    if (!budget->lists || !budget->samples || (is_variant && !query.baseline) ||
        !is_first_with_explainer(evaluation, query.metric)) {
        return true;
    }
    query.baseline = is_variant ? query.baseline : NULL;
    query.check = NOT_SET;
    query.is_unasked = !evaluation->job->explain;
    query.limit = is_variant ? BROKEN_SAMPLES / evaluation->job->variant_count : SAMPLE_LIST_LIMIT;
    return add_list(evaluation, query, budget, &samples->general, error);
}

/* The parts of one class that are beyond the limit. */
struct failing_class {
    struct text name;
    double excess;                   /* of the worst of them */
    size_t first_group, group_count; /* in the `groups` of its struct part_search */
};

/* Finds, on one prediction set, the parts of a check that its samples should come from. */
struct part_search {
    struct check check;
    struct failing_class *classes;
    size_t class_count, class_capacity;
    size_t *groups;
    size_t group_count, group_capacity;
    struct check_part
        nearest; /* of those within the limit; its `observed` is NaN if there is none */
};

/* Parts come class by class. */
static bool note_part(void *data, const struct check_part *part)
{
    struct part_search *search = data;
    struct arena *arena = search->check.context->arena;
    const struct threshold *threshold = search->check.threshold;
    double excess = part_excess(threshold, part);
    if (isnan(part->observed)) {
        return true;
    }
    if (part->verdict == VERDICT_PASS || excess <= 0) {
        if (isnan(search->nearest.observed) || excess > part_excess(threshold, &search->nearest)) {
            search->nearest = *part;
        }
        return true;
    }
    if (!ARRAY_RESERVE(arena, search->classes, search->class_capacity, search->class_count + 1) ||
        !ARRAY_RESERVE(arena, search->groups, search->group_capacity, search->group_count + 1)) {
        return false;
    }
    if (!search->class_count ||
        search->classes[search->class_count - 1].name.data != part->key.class_name.data) {
        search->classes[search->class_count++] =
            (struct failing_class){part->key.class_name, excess, search->group_count, 0};
    }
    struct failing_class *class = &search->classes[search->class_count - 1];
    class->excess = fmax(excess, class->excess);
    class->group_count++;
    search->groups[search->group_count++] = part->group;
    return true;
}

static bool search_parts(const struct context *scratch, const struct evaluation *evaluation,
                         const struct threshold *threshold, const struct job_variant *variant,
                         struct part_search *search, struct error *error)
{
    *search = (struct part_search){.check = {scratch, evaluation->job, threshold,
                                             &evaluation->metrics[threshold->metric],
                                             .ignores_confidence = true},
                                   .nearest.observed = NAN};
    return judge_parts(&search->check, variant, note_part, search, error);
}

static bool scratch_without_warnings(const struct evaluation *evaluation, struct context *scratch,
                                     struct error *error)
{
    bool created = context_with_scratch(evaluation->context, scratch, error);
    scratch->warnings = NULL;
    return created;
}

bool samples_need_champion(const struct evaluation *evaluation, bool *is_needed,
                           struct error *error)
{
    const struct job *job = evaluation->job;
    *is_needed = false;
    for (size_t i = 0; !*is_needed && i < job->threshold_count; i++) {
        const struct threshold *threshold = &job->thresholds[i];
        const struct measured_metric *metric = &evaluation->metrics[threshold->metric];
        if (!threshold_is_regression(threshold) || threshold->variant ||
            metric->spec.dataset != MAIN_DATASET || !lists_samples(job, metric)) {
            continue;
        }
        struct context scratch;
        struct part_search search = {0};
        bool searched = scratch_without_warnings(evaluation, &scratch, error) &&
                        search_parts(&scratch, evaluation, threshold, NULL, &search, error);
        *is_needed = search.class_count > 0;
        arena_destroy(scratch.arena);
        if (!searched) {
            return false;
        }
    }
    return true;
}

static int compare_excess(const void *a, const void *b)
{
    const struct failing_class *left = a;
    const struct failing_class *right = b;
    if (left->excess != right->excess) {
        return left->excess > right->excess ? -1 : 1;
    }
    return left->first_group < right->first_group ? -1 : 1;
}

static bool add_failing_lists(struct run_samples *samples, struct part_search *search,
                              struct sample_query query, struct error *error)
{
    const struct job *job = samples->evaluation->job;
    struct check_samples *own = &samples->checks[query.check];
    if (!own->is_beyond_limit) {
        *own = (struct check_samples){.is_beyond_limit = true};
    }
    qsort(search->classes, search->class_count, sizeof *search->classes, compare_excess);
    size_t count = MIN(MIN(search->class_count, CLASSES_PER_CHECK), samples->failing_budget.lists);
    size_t sets = is_every(search->check.threshold->variant) ? job->variant_count : 1;
    own->is_incomplete |= count < search->class_count;
    for (size_t i = 0; i < count; i++) {
        query.limit = MAX(FAILING_SAMPLES / (job->threshold_count * sets * count), SHORT_LIST);
        query.class_name = search->classes[i].name;
        query.chosen_groups = &search->groups[search->classes[i].first_group];
        query.chosen_count = search->classes[i].group_count;
        if (!add_list(samples->evaluation, query, &samples->failing_budget, &own->lists, error)) {
            return false;
        }
    }
    return true;
}

static bool add_passing_list(struct run_samples *samples, const struct part_search *search,
                             struct sample_query query, struct error *error)
{
    struct check_samples *own = &samples->checks[query.check];
    double excess = part_excess(search->check.threshold, &search->nearest);
    bool is_first = !own->lists && !own->is_incomplete;
    if (own->is_beyond_limit || isnan(search->nearest.observed) ||
        (!is_first && excess <= own->nearest_excess)) {
        return true;
    }
    *own = (struct check_samples){.nearest_excess = excess,
                                  .is_incomplete = !samples->passing_budget.lists};
    query.limit = SHORT_LIST;
    query.class_name = search->nearest.key.class_name;
    query.chosen_groups = &search->nearest.group;
    query.chosen_count = 1;
    return own->is_incomplete ||
           add_list(samples->evaluation, query, &samples->passing_budget, &own->lists, error);
}

/* What the threshold compares the set with, if that is loaded. The champion's predictions count
 * only if they still give its stored value. */
static const struct prediction_set *baseline_for(const struct measured_metric *metric,
                                                 const struct threshold *threshold,
                                                 const struct prediction_set *baseline)
{
    if (!baseline || !baseline->is_champion) {
        return threshold->kind == LIMIT_DEGRADATION_PERCENT ? baseline : NULL;
    }
    const struct result *stored = metric->champion.result;
    return threshold_is_regression(threshold) && stored &&
                   numbers_agree(stored->clean.overall.score.value,
                                 metric->champion_again.clean.overall.score.value)
               ? baseline
               : NULL;
}

static bool add_check_lists(struct run_samples *samples, const struct threshold *threshold,
                            struct sample_query query, struct error *error)
{
    const struct evaluation *evaluation = samples->evaluation;
    query.baseline = baseline_for(query.metric, threshold, query.baseline);
    query.check = (size_t)(threshold - evaluation->job->thresholds);
    query.groups =
        threshold->slice == NOT_SET ? NULL : &query.metric->dataset->slices[threshold->slice];
    struct context scratch;
    struct part_search search;
    bool added =
        scratch_without_warnings(evaluation, &scratch, error) &&
        search_parts(&scratch, evaluation, threshold, query.set->variant, &search, error) &&
        (search.class_count ? add_failing_lists(samples, &search, query, error)
                            : add_passing_list(samples, &search, query, error));
    arena_destroy(scratch.arena);
    return added;
}

bool samples_add(struct run_samples *samples, const struct prediction_set *set,
                 const struct prediction_set *baseline, struct error *error)
{
    const struct evaluation *evaluation = samples->evaluation;
    baseline = baseline && !baseline->missing ? baseline : NULL;
    for (size_t i = 0; !set->missing && i < evaluation->metric_count; i++) {
        const struct measured_metric *metric = &evaluation->metrics[i];
        if (metric->spec.dataset != set->dataset_index || !lists_samples(evaluation->job, metric)) {
            continue;
        }
        struct loss_cache cache = {.arena = arena_scratch(set->context.arena)};
        struct sample_query query = {
            .cache = &cache, .metric = metric, .set = set, .baseline = baseline};
        bool added = (cache.arena || FAIL_MEMORY(error)) && add_general_list(samples, query, error);
        for (const struct threshold *threshold = metric->spec.thresholds; added && threshold;
             threshold = threshold->next) {
            added = !threshold_covers(threshold, set->variant) ||
                    add_check_lists(samples, threshold, query, error);
        }
        arena_destroy(cache.arena);
        if (!added) {
            return false;
        }
    }
    return true;
}

json_t *samples_behind_check(const struct run_samples *samples, size_t check)
{
    const struct check_samples *own = &samples->checks[check];
    size_t total = 0;
    for (const struct sample_list *list = own->lists; list; list = list->next) {
        total += list->total;
    }
    return own->lists && !own->is_incomplete ? json_integer((json_int_t)total) : json_null();
}

static void append_lists(json_t **all, const struct sample_list *list)
{
    for (; list; list = list->next) {
        for (size_t i = 0; i < json_array_size(list->samples); i++) {
            json_push(all, json_incref(json_array_get(list->samples, i)));
        }
    }
}

json_t *samples_to_json(const struct run_samples *samples)
{
    json_t *all = json_array();
    append_lists(&all, samples->general);
    for (size_t i = 0; i < samples->evaluation->job->threshold_count; i++) {
        append_lists(&all, samples->checks[i].lists);
    }
    return all;
}
