#include "core/job/measure/size.h"

#include "core/job/measure/demand.h"

/* What a run's JSON takes while it is built and written, as measured. */
enum {
    BYTES_A_VALUE = 700,
    BYTES_A_VARIANT = 3000, /* more, in each result: its comparison and its robustness point */
    UNCHARGED_BYTES = 1 << 20
};

static size_t class_count(const struct result *result)
{
    return result->branches[CLEAN_BRANCH].whole.class_count;
}

static size_t count_group_values(const struct job *job, const struct result *result, size_t branch,
                                 size_t slicing)
{
    if (!demand_has_groups(job, result, branch, slicing)) {
        return 0;
    }
    struct partition partition = result->subject->partitions[slicing];
    struct site site = {branch, slicing, NULL};
    bool has_classes = demand_at(job, result, site, NULL).classes;
    size_t count = partition.count;
    for (size_t i = 0; has_classes && i < partition.count; i++) {
        site.group = &partition.groups[i];
        count += demand_at(job, result, site, NULL).classes ? class_count(result) : 0;
    }
    return count;
}

static size_t count_values(const struct job *job, const struct result *result, size_t branch)
{
    size_t count = 1 + class_count(result);
    for (size_t slicing = 0; slicing < subject_slicing_count(job, result->subject); slicing++) {
        count += count_group_values(job, result, branch, slicing);
    }
    return count;
}

/* A gap looks at each of its groups, so they count as parts too. */
static size_t count_parts(const struct job *job, const struct result *result,
                          const struct threshold *threshold)
{
    size_t groups = 1;
    if (is_every(threshold->groups[0]) || is_every(threshold->groups[1])) {
        struct partition partition = result->subject->partitions[threshold->slicing];
        groups = 0;
        for (size_t i = 0; i < partition.count; i++) {
            groups += group_is_covered(&partition.groups[i], threshold);
        }
    }
    return groups * (is_every(threshold->variant) ? job->variant_count : 1) *
           (is_every(threshold->class_name) ? class_count(result) : 1);
}

static bool admit_result(struct evaluation *evaluation, const struct result *result,
                         struct error *error)
{
    const struct job *job = evaluation->job;
    for (const struct threshold *threshold = result->spec.thresholds; threshold;
         threshold = threshold->next) {
        evaluation->part_count += count_parts(job, result, threshold);
        if (evaluation->part_count > JOB_PART_LIMIT) {
            return FAIL_AS(error, ERROR_LIMIT,
                           "the thresholds have a part for each variant, group and class that "
                           "\"*\" stands for, which is more than the limit of %d; split the job",
                           JOB_PART_LIMIT);
        }
    }
    for (size_t branch = 0; branch <= subject_variant_count(job, result->subject); branch++) {
        if (!context_may_continue(evaluation->context, error)) {
            return false;
        }
        evaluation->value_count += count_values(job, result, branch);
        if (evaluation->value_count > JOB_VALUE_LIMIT) {
            return FAIL_AS(error, ERROR_LIMIT,
                           "the run would hold a value for each metric, class, group and variant, "
                           "which is more than the limit of %d; slice by coarser columns, or split "
                           "the job",
                           JOB_VALUE_LIMIT);
        }
    }
    return true;
}

/* jansson's memory is not the arena's, so the budget is charged for it with pages never touched. */
static bool charge_for_json(struct arena *arena, size_t bytes)
{
    if (bytes <= UNCHARGED_BYTES) {
        return true;
    }
    void *reservation = arena_reserve(arena, bytes);
    return reservation && arena_commit(arena, reservation, bytes);
}

bool size_admit(struct evaluation *evaluation, const struct subject *subject, struct error *error)
{
    size_t values_before = evaluation->value_count;
    size_t variants = 0;
    for (size_t i = 0; i < evaluation->result_count; i++) {
        const struct result *result = &evaluation->results[i];
        if (result->subject != subject) {
            continue;
        }
        if (!admit_result(evaluation, result, error)) {
            return false;
        }
        variants += subject_variant_count(evaluation->job, subject);
    }
    size_t values = evaluation->value_count - values_before;
    return charge_for_json(evaluation->context->arena,
                           values * BYTES_A_VALUE + variants * BYTES_A_VARIANT) ||
           FAIL_MEMORY(error);
}
