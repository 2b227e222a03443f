#include "core/job/measure/companions.h"

#include <assert.h>

bool result_add(struct evaluation *evaluation, const struct job_metric *spec,
                struct subject *subject, struct error *error)
{
    struct measurement *branches = ARENA_NEW(evaluation->context->arena, struct measurement,
                                             champion_branch(evaluation->job) + 1);
    if (!branches) {
        return FAIL_MEMORY(error);
    }
    evaluation->results[evaluation->result_count++] =
        (struct result){.spec = *spec, .subject = subject, .branches = branches};
    return true;
}

static bool is_listed(const struct evaluation *evaluation, const struct job_metric *spec)
{
    for (size_t i = 0; i < evaluation->result_count; i++) {
        const struct job_metric *other = &evaluation->results[i].spec;
        if (other->metric == spec->metric && other->dataset == spec->dataset &&
            config_equal(&other->config, &spec->config)) {
            return true;
        }
    }
    return false;
}

static bool is_key_taken(const struct evaluation *evaluation, const char *key)
{
    for (size_t i = 0; i < evaluation->result_count; i++) {
        if (strcmp(evaluation->results[i].spec.key, key) == 0) {
            return true;
        }
    }
    return false;
}

static bool add_companion(struct evaluation *evaluation, const struct result *leader,
                          const char *name, struct error *error)
{
    struct arena *arena = evaluation->context->arena;
    const struct metric_set *set;
    const struct metric *metric = metric_find(name, &set);
    assert(metric);
    struct job_metric spec;
    struct validation validation = {.arena = arena};
    job_metric_configure(&spec, metric, set->family, leader->spec.written_config, NULL,
                         &validation);
    if (validation.count) {
        return FAIL_MEMORY(error); /* the config has been checked */
    }
    /* The scoring keys were the leader's alone. */
    spec.key = metric->name;
    spec.scale_min = metric->min;
    spec.scale_max = metric->max;
    spec.inverted = false;
    spec.dataset = leader->spec.dataset;
    if (is_listed(evaluation, &spec)) {
        return true;
    }
    for (size_t number = 2; spec.key && is_key_taken(evaluation, spec.key); number++) {
        spec.key = arena_printf(arena, "%s_%zu", metric->name, number);
    }
    if (!spec.key || !result_add(evaluation, &spec, leader->subject, error)) {
        return FAIL_MEMORY(error);
    }
    evaluation->results[evaluation->result_count - 1].companion_of = leader->spec.key;
    return true;
}

bool companions_add(struct evaluation *evaluation, struct subject *subject, struct error *error)
{
    for (size_t i = 0; i < evaluation->job->metric_count; i++) {
        const struct result *result = &evaluation->results[i];
        const struct metric *metric = result->spec.metric;
        const char *name = result->subject == subject && metric->companion
                               ? metric->companion(subject->base)
                               : NULL;
        if (name && !add_companion(evaluation, result, name, error)) {
            return false;
        }
    }
    return true;
}
