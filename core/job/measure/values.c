#include "core/job/measure/values.h"

#include <sys/param.h>

#include "core/base/hash.h"
#include "core/job/measure/bootstrap.h"
#include "core/job/measure/needs.h"
#include "core/job/measure/run_size.h"

enum {
    WARNED_GROUP_LIMIT = 3 /* for each metric and slice; every group keeps its own warnings */
};

/* One metric's part in a pass. The arrays have an entry for each group. */
struct metric_task {
    struct measured_metric *metric;
    struct metric_value *values;
    struct value_needs *needs;
    const struct warning *inherited_warnings;
};

/* One pass over a prediction set: all its units together, or each group of one slice. */
struct scoring_pass {
    const struct evaluation *evaluation;
    const struct loaded_dataset *dataset;
    const struct prediction_set *set;
    const struct scope *whole;
    uint32_t *resample_counts;
    size_t bootstrap_passes;

    const struct slice_groups *groups; /* NULL for all units */
    struct metric_task *tasks;
    size_t task_count;
};

/* A metric's output dies with its scope, so its texts are copied. */
static bool keep_string(struct arena *arena, const char **string)
{
    return !*string || (*string = text_copy(arena, text_of(*string)).data) != NULL;
}

static bool keep_score(struct arena *arena, struct score score, bool are_independent,
                       struct score *kept)
{
    if (!score.reason && !isfinite(score.value)) {
        score.reason = "the result is not a finite number";
    }
    score.value = score.reason ? NAN : score.value;
    score.is_share &= are_independent;
    *kept = score;
    return keep_string(arena, &kept->reason);
}

/* Classes that the sample or zero weights removed are kept as undefined, so that "*" cannot pass
 * without them. */
static bool keep_classes(struct arena *arena, const struct metric_output *output,
                         const struct dataset *base, bool are_independent, struct value_map *map)
{
    size_t count = output->class_count + base->removed_class_count;
    struct intern *names = ARENA_NEW(arena, struct intern, 1);
    *map = (struct value_map){names, ARENA_NEW(arena, struct metric_value, count)};
    if (!names || !map->values) {
        return false;
    }
    names->arena = arena;
    for (size_t i = 0; i < count; i++) {
        bool is_removed = i >= output->class_count;
        size_t known = names->count;
        uint32_t index =
            intern_add(names, is_removed ? base->removed_classes[i - output->class_count]
                                         : output->classes[i].name);
        struct score score =
            is_removed ? score_undefined("the sample or zero weights left nothing of this class", 0)
            : index < known ? score_undefined("several classes have this name", 0)
                            : output->classes[i].score;
        if (index == INTERN_NONE ||
            !keep_score(arena, score, are_independent, &map->values[index].score)) {
            return false;
        }
    }
    return true;
}

static const char *why_group_is_empty(const struct scoring_pass *pass)
{
    if (pass->evaluation->job->sample) {
        return "the sample has nothing from this group";
    }
    const struct loader *loader = loader_of(pass->dataset->kind);
    return loader->is_weighted && loader->is_weighted(pass->dataset->base)
               ? "this group has no sample whose weight is above 0"
               : "no sample is in this group";
}

static bool compute_value(const struct scoring_pass *pass, const struct metric_task *task,
                          const struct population *population, size_t group, struct error *error)
{
    struct arena *arena = pass->evaluation->context->arena;
    const struct job *job = pass->evaluation->job;
    struct measured_metric *metric = task->metric;
    const struct metric *descriptor = metric->spec.metric;
    struct metric_value *value = &task->values[group];
    struct scope scope = *population->scope;
    struct context context = *scope.context;
    context.warnings = warnings_create_filter(context.arena, context.warnings);
    scope.context = &context;
    scope.wants_classes = !pass->groups || task->needs[group].classes;
    struct metric_output output = {0};
    if (!pass->groups && !metric->resolved) {
        output.protocol = metric->resolved = json_owned_by(arena, json_object());
    }
    if (!context.warnings || !metric->resolved) {
        return FAIL_MEMORY(error);
    }
    if (pass->groups && !scope.selection.count) {
        output.score = score_undefined(why_group_is_empty(pass), 0);
    } else if (!descriptor->compute(descriptor, &scope, &metric->spec.config, &output, error)) {
        return FAIL_WITHIN(error, "%s", metric->spec.full_name);
    }
    *value = (struct metric_value){.units = population->count,
                                   .warnings = task->inherited_warnings,
                                   .no_interval = output.no_interval};
    const char **basis = &values_of_set(job, metric, pass->set)->basis;
    if (!pass->groups) {
        *basis = output.basis;
    }
    bool are_independent = population->count == scope.selection.count;
    bool kept =
        keep_score(arena, output.score, are_independent, &value->score) &&
        warnings_prepend(context.warnings, job->accepted, arena, &value->warnings) &&
        keep_string(arena, &value->no_interval) && (pass->groups || keep_string(arena, basis)) &&
        (!scope.wants_classes || !output.class_count ||
         keep_classes(arena, &output, pass->dataset->base, are_independent, &value->classes));
    return kept || FAIL_MEMORY(error);
}

static size_t resamples_needed(struct resample_needs needs, struct score score)
{
    return !score.reason && (needs.is_for_difference || !score.is_share) ? needs.count : 0;
}

/* Its `resamples` is 0 if the value needs none. */
static struct bootstrap_target target_for(const struct metric_task *task, size_t group)
{
    struct metric_value *value = &task->values[group];
    const struct value_needs *needs = &task->needs[group];
    size_t by_class = 0;
    for (size_t i = 0; !by_class && i < name_count(value->classes.names); i++) {
        by_class = resamples_needed(needs->by_class, value->classes.values[i].score);
    }
    size_t overall = resamples_needed(needs->overall, value->score);
    bool is_possible = !value->no_interval && value->units >= LEAST_RESAMPLED_UNITS;
    return (struct bootstrap_target){&task->metric->spec, value,
                                     is_possible ? MAX(overall, by_class) : 0, by_class > 0};
}

static bool score_scope(const struct scoring_pass *pass, const struct scope *scope, size_t group,
                        struct error *error)
{
    struct bootstrap_target *targets =
        ARENA_NEW(scope->context->arena, struct bootstrap_target, pass->task_count);
    struct population population;
    if (!(targets || FAIL_MEMORY(error)) ||
        !population_create(scope, pass->dataset, &population, error)) {
        return false;
    }
    size_t target_count = 0;
    for (size_t i = 0; i < pass->task_count; i++) {
        if (!context_may_continue(scope->context, error) ||
            !compute_value(pass, &pass->tasks[i], &population, group, error)) {
            return false;
        }
        targets[target_count] = target_for(&pass->tasks[i], group);
        target_count += targets[target_count].resamples > 0;
    }
    if (!target_count) {
        return true;
    }
    uint64_t seed = (uint64_t)pass->evaluation->job->seed;
    struct bootstrap bootstrap = {
        .evaluation = pass->evaluation,
        .population = &population,
        .targets = targets,
        .target_count = target_count,
        .seed = pass->groups ? hash_text(pass->groups->names.texts[group], seed) : seed,
        .share_of_step = (double)scope->selection.count /
                         (double)(scope->dataset->unit_count * pass->bootstrap_passes),
        .resample_counts = pass->resample_counts,
    };
    return bootstrap_run(&bootstrap, error);
}

static bool score_group(void *data, size_t group, size_t thread, struct error *error)
{
    (void)thread;
    const struct scoring_pass *pass = data;
    struct context context;
    struct scope scope;
    if (!context_with_scratch(pass->whole->context, &context, error)) {
        return false;
    }
    /* Groups run in any order, so their warnings join the run's list afterwards. */
    context.warnings = warnings_create_filter(context.arena, NULL);
    bool scored =
        (context.warnings || FAIL_MEMORY(error)) &&
        scope_of_selection(&context, pass->whole, pass->groups->units[group], &scope, error) &&
        score_scope(pass, &scope, group, error);
    arena_destroy(context.arena);
    return scored;
}

static void show_group_warnings(const struct scoring_pass *pass, const struct metric_task *task,
                                const char *slice)
{
    size_t shown = 0;
    for (size_t i = 0; i < pass->groups->names.count && shown < WARNED_GROUP_LIMIT; i++) {
        struct text name = pass->groups->names.texts[i];
        for (const struct warning *warning = task->values[i].warnings;
             warning != task->inherited_warnings; warning = warning->next) {
            context_warn(pass->whole->context, warning->code, "for %.100s = %.100s, %s", slice,
                         name.data, warning->message);
            shown++;
        }
    }
}

/* Adds a slice to the metric's values, and returns the array for its groups' values. */
static struct metric_value *add_slice(const struct scoring_pass *pass, struct set_values *values,
                                      size_t slice)
{
    struct arena *arena = pass->evaluation->context->arena;
    const struct slice_groups *groups = pass->groups;
    if (!values->slices) {
        values->slices = ARENA_NEW(arena, struct slice_values, pass->dataset->slice_count);
    }
    struct value_map map = {&groups->names,
                            ARENA_NEW(arena, struct metric_value, groups->names.count)};
    if (!values->slices || !map.values) {
        return NULL;
    }
    values->slices[values->slice_count++] =
        (struct slice_values){pass->evaluation->job->slices[slice].name, groups->fingerprint, map};
    return map.values;
}

/* Lists the metrics that are to be scored on the slice, or with NOT_SET on all units. */
static bool plan_pass(struct scoring_pass *pass, struct arena *scratch, size_t slice,
                      const struct warning *input_warnings)
{
    const struct evaluation *evaluation = pass->evaluation;
    pass->groups = slice == NOT_SET ? NULL : &pass->dataset->slices[slice];
    pass->tasks = ARENA_NEW(scratch, struct metric_task, evaluation->metric_count);
    pass->task_count = 0;
    for (size_t i = 0; pass->tasks && i < evaluation->metric_count; i++) {
        struct measured_metric *metric = &evaluation->metrics[i];
        if (metric->dataset != pass->dataset ||
            (pass->groups && !needs_groups(metric, pass->set, slice))) {
            continue;
        }
        struct set_values *values = values_of_set(evaluation->job, metric, pass->set);
        struct metric_task task = {
            .metric = metric,
            .values = pass->groups ? add_slice(pass, values, slice) : &values->overall,
            .needs = ARENA_NEW(scratch, struct value_needs,
                               pass->groups ? pass->groups->names.count : 1),
            .inherited_warnings = pass->groups ? values->overall.warnings : input_warnings,
        };
        if (!task.values || !task.needs) {
            return false;
        }
        needs_find(metric, pass->set, slice, task.needs);
        pass->tasks[pass->task_count++] = task;
    }
    return pass->tasks != NULL;
}

static bool score_slice(struct scoring_pass *pass, size_t slice, struct error *error)
{
    const struct context *context = pass->whole->context;
    struct arena *scratch = arena_scratch(context->arena);
    bool scored = ((scratch && plan_pass(pass, scratch, slice, NULL)) || FAIL_MEMORY(error)) &&
                  (!pass->task_count ||
                   parallel_for(context, pass->groups->names.count, score_group, pass, error));
    for (size_t i = 0; scored && i < pass->task_count; i++) {
        show_group_warnings(pass, &pass->tasks[i], pass->evaluation->job->slices[slice].name);
    }
    arena_destroy(scratch);
    return scored;
}

bool values_compute(struct evaluation *evaluation, const struct loaded_dataset *dataset,
                    const struct prediction_set *set, const struct warning *input_warnings,
                    struct error *error)
{
    const struct scope *whole = &set->scopes[dataset->kind];
    const struct context *context = whole->context;
    struct scoring_pass pass = {evaluation, dataset, set, whole,
                                .bootstrap_passes = needs_bootstrap_passes(evaluation->job, set)};
    size_t count_slots =
        pass.bootstrap_passes ? context_thread_count(context) * whole->dataset->unit_count : 0;
    pass.resample_counts = ARENA_NEW(context->arena, uint32_t, count_slots);
    if (!pass.resample_counts || !plan_pass(&pass, context->arena, NOT_SET, input_warnings)) {
        return FAIL_MEMORY(error);
    }
    if (!score_scope(&pass, whole, 0, error) ||
        (set_is_clean(set) && !run_size_add_dataset(evaluation, dataset, error))) {
        return false;
    }
    for (size_t slice = 0; slice < dataset->slice_count; slice++) {
        if (!score_slice(&pass, slice, error)) {
            return false;
        }
    }
    arena_release(context->arena, pass.resample_counts, count_slots * sizeof(uint32_t));
    return true;
}
