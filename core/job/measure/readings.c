#include "core/job/measure/readings.h"

#include "core/job/measure/bootstrap.h"
#include "core/job/measure/size.h"

struct survey {
    const struct evaluation *evaluation;
    const struct subject *subject;
    const struct scope *whole;
    size_t branch;
    size_t slicing;
    uint32_t *tallies;
    const struct warning *input_warnings;
};

/* An outcome dies with its scope, so its texts are copied. */
static bool keep_string(struct arena *arena, const char **string)
{
    return !*string || (*string = text_copy(arena, text_of(*string)).data) != NULL;
}

static bool keep_score(struct arena *arena, struct score score, struct score *kept)
{
    if (!score.reason && !isfinite(score.value)) {
        score.reason = "the result is not a finite number";
    }
    score.value = score.reason ? NAN : score.value;
    *kept = score;
    return keep_string(arena, &kept->reason);
}

static bool keep_classes(struct arena *arena, const struct metric_output *output,
                         struct reading *reading)
{
    reading->classes = ARENA_NEW(arena, struct class_reading, output->class_count);
    reading->class_index = ARENA_NEW(arena, struct intern, 1);
    if (!reading->classes || !reading->class_index) {
        return false;
    }
    reading->class_index->arena = arena;
    for (size_t i = 0; i < output->class_count; i++) {
        uint32_t index = intern_add(reading->class_index, output->classes[i].name);
        if (index == INTERN_NONE) {
            return false;
        }
        struct class_reading *class = &reading->classes[index];
        struct score score = index == reading->class_count
                                 ? output->classes[i].score
                                 : score_undefined("several classes have this name", 0);
        class->name = reading->class_index->texts[index];
        reading->class_count = reading->class_index->count;
        if (!keep_score(arena, score, &class->score)) {
            return false;
        }
    }
    return true;
}

static bool take_reading(const struct survey *survey, struct result *result, struct scope scope,
                         bool is_whole, struct reading *reading, struct error *error)
{
    struct arena *arena = survey->evaluation->context->arena;
    const struct metric *metric = result->spec.metric;
    struct metric_output output = {0};
    struct context context = *scope.context;
    context.warnings = warnings_create_filter(context.arena, context.warnings);
    if (!context.warnings) {
        return FAIL_MEMORY(error);
    }
    scope.context = &context;
    if (is_whole && !result->protocol) {
        output.protocol = result->protocol = json_owned_by(arena, json_object());
        if (!output.protocol) {
            return FAIL_MEMORY(error);
        }
    }
    if (!is_whole && !scope.selection.count) {
        output.score = score_undefined(survey->evaluation->job->sample
                                           ? "the sample has nothing from this group"
                                           : "no sample is in this group",
                                       0);
    } else if (!metric->compute(metric, &scope, &result->spec.config, &output, error)) {
        return FAIL_WITHIN(error, "%s", result->spec.full_name);
    }
    reading->units = scope.selection.count;
    reading->doubt = scope.dataset->doubt ? scope.dataset->doubt : output.doubt;
    reading->warnings =
        is_whole ? survey->input_warnings : result->branches[survey->branch].whole.warnings;
    if (!warnings_prepend(context.warnings, arena, &reading->warnings)) {
        return FAIL_MEMORY(error);
    }
    for (const struct warning *warning = reading->warnings; warning; warning = warning->next) {
        if (!survey->evaluation->job->accepted[warning->code]) {
            reading->doubt = arena_printf(context.arena, "%s (warning %s)", warning->message,
                                          warning_types[warning->code].code);
            if (!reading->doubt) {
                return FAIL_MEMORY(error);
            }
            break;
        }
    }
    reading->no_interval = output.no_interval;
    reading->basis = is_whole ? output.basis : NULL;
    return (keep_score(arena, output.score, &reading->score) &&
            keep_string(arena, &reading->doubt) && keep_string(arena, &reading->no_interval) &&
            keep_string(arena, &reading->basis) &&
            (!scope.wants_classes || !output.class_count ||
             keep_classes(arena, &output, reading))) ||
           FAIL_MEMORY(error);
}

static struct reading *reading_at(const struct survey *survey, const struct result *result,
                                  struct site site)
{
    struct measurement *measurement = &result->branches[site.branch];
    if (!site.group) {
        return &measurement->whole;
    }
    struct reading *groups = measurement->groups ? measurement->groups[site.slicing] : NULL;
    return groups ? &groups[site.group - survey->subject->partitions[site.slicing].groups] : NULL;
}

static bool measure_site(const struct survey *survey, const struct scope *scope, struct site site,
                         struct error *error)
{
    const struct evaluation *evaluation = survey->evaluation;
    struct resampled *targets =
        ARENA_NEW(scope->context->arena, struct resampled, evaluation->result_count);
    size_t target_count = 0;
    if (!targets) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < evaluation->result_count; i++) {
        struct result *result = &evaluation->results[i];
        struct reading *reading =
            result->subject == survey->subject ? reading_at(survey, result, site) : NULL;
        if (!reading) {
            continue;
        }
        struct scope own = *scope;
        own.wants_classes = !site.group || demand_at(evaluation->job, result, site, NULL).classes;
        if (!context_may_continue(scope->context, error) ||
            !take_reading(survey, result, own, !site.group, reading, error)) {
            return false;
        }
        struct demand demand = demand_at(evaluation->job, result, site, reading);
        if (demand.draws) {
            targets[target_count++] =
                (struct resampled){&result->spec, reading, demand.draws, demand.class_draws};
        }
    }
    return !target_count ||
           bootstrap_run(evaluation, scope, site, targets, target_count, survey->tallies, error);
}

static bool measure_group(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct survey *survey = data;
    const struct group *group = &survey->subject->partitions[survey->slicing].groups[index];
    struct context context;
    struct scope scope;
    if (!context_with_scratch(survey->whole->context, &context, error)) {
        return false;
    }
    context.warnings = warnings_create_filter(context.arena, NULL);
    bool measured =
        (context.warnings || FAIL_MEMORY(error)) &&
        scope_of_selection(&context, survey->whole, group->selection, &scope, error) &&
        measure_site(survey, &scope, (struct site){survey->branch, survey->slicing, group}, error);
    arena_destroy(context.arena);
    return measured;
}

static bool measure_slicing(struct survey *survey, struct error *error)
{
    const struct evaluation *evaluation = survey->evaluation;
    const struct job *job = evaluation->job;
    struct arena *arena = evaluation->context->arena;
    size_t group_count = survey->subject->partitions[survey->slicing].count;
    bool is_wanted = false;
    for (size_t i = 0; i < evaluation->result_count; i++) {
        struct measurement *measurement = &evaluation->results[i].branches[survey->branch];
        if (evaluation->results[i].subject != survey->subject ||
            !demand_has_groups(job, &evaluation->results[i], survey->branch, survey->slicing)) {
            continue;
        }
        if (!measurement->groups) {
            measurement->groups = ARENA_NEW(arena, struct reading *, job->slicing_count);
        }
        struct reading *readings = ARENA_NEW(arena, struct reading, group_count);
        if (!measurement->groups || !readings) {
            return FAIL_MEMORY(error);
        }
        measurement->groups[survey->slicing] = readings;
        is_wanted = true;
    }
    return !is_wanted ||
           parallel_for(survey->whole->context, group_count, measure_group, survey, error);
}

bool readings_take(struct evaluation *evaluation, const struct subject *subject, size_t branch,
                   const struct scope *whole, const struct warning *input_warnings,
                   struct error *error)
{
    const struct job *job = evaluation->job;
    struct survey survey = {evaluation, subject, whole, branch, NOT_SET, NULL, input_warnings};
    if (job->has_confidence) {
        survey.tallies =
            ARENA_NEW(whole->context->arena, uint32_t,
                      context_thread_count(whole->context) * whole->dataset->unit_count);
        if (!survey.tallies) {
            return FAIL_MEMORY(error);
        }
    }
    if (!measure_site(&survey, whole, (struct site){branch, NOT_SET, NULL}, error) ||
        (branch == CLEAN_BRANCH && !size_admit(evaluation, subject, error))) {
        return false;
    }
    size_t slicing_count = subject_slicing_count(job, subject);
    for (survey.slicing = 0; survey.slicing < slicing_count; survey.slicing++) {
        if (!measure_slicing(&survey, error)) {
            return false;
        }
    }
    return true;
}
