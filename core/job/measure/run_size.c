#include "core/job/measure/run_size.h"

#include <sys/param.h>

#include "core/job/measure/needs.h"

enum {
    /* Bytes of the run's text, without the names of classes and groups. */
    TEXT_PER_VALUE = 80,
    TEXT_PER_PART = 300,
    /* Bytes that the run's JSON takes while it is built and written, as measured. */
    MEMORY_PER_VALUE = 700,
    MEMORY_PER_VARIANT = 3000, /* in each result: its settings and its robustness point */
    MEMORY_PER_PART = 1500,
    /* All parts are judged, but only so many are listed. The run's limits are shared equally. */
    LISTED_PARTS_PER_CHECK = 10000,
    LISTED_PARTS_PER_RUN = 100000,
    LISTED_BYTES_PER_RUN = 48 << 20
};

struct value_count {
    size_t values;
    size_t name_bytes;
};

static struct value_count count_classes(const struct measured_metric *metric)
{
    const struct intern *names = metric->result.clean.overall.classes.names;
    struct value_count count = {name_count(names), 0};
    for (size_t i = 0; i < count.values; i++) {
        count.name_bytes += json_text_size(names->texts[i]);
    }
    return count;
}

static size_t count_groups_with_classes(const struct measured_metric *metric,
                                        const struct prediction_set *set, size_t slice)
{
    const struct slice_groups *groups = &metric->dataset->slices[slice];
    size_t count = 0;
    for (const struct threshold *threshold = metric->spec.thresholds; threshold;
         threshold = threshold->next) {
        if (threshold->class_name && threshold_reads(threshold, set, slice)) {
            count += slice_groups_named(groups, threshold).count;
        }
    }
    return MIN(count, groups->names.count);
}

static struct value_count count_values(const struct measured_metric *metric,
                                       const struct prediction_set *set, struct value_count classes)
{
    struct value_count count = {1, 0};
    size_t class_lists = 1;
    for (size_t slice = 0; slice < metric->dataset->slice_count; slice++) {
        const struct slice_groups *groups = &metric->dataset->slices[slice];
        if (needs_groups(metric, set, slice)) {
            count.values += groups->names.count;
            count.name_bytes += groups->name_bytes + 2 * groups->longest_name;
            class_lists += count_groups_with_classes(metric, set, slice);
        }
    }
    count.values += class_lists * classes.values;
    count.name_bytes += class_lists * classes.name_bytes;
    return count;
}

/* A gap looks at each of its groups, so they count as parts too. */
static size_t count_parts(const struct job *job, const struct measured_metric *metric,
                          const struct threshold *threshold)
{
    size_t classes = name_count(metric->result.clean.overall.classes.names);
    size_t groups =
        threshold->slice == NOT_SET
            ? 1
            : slice_groups_named(&metric->dataset->slices[threshold->slice], threshold).count;
    return groups * (is_every(threshold->variant) ? job->variant_count : 1) *
           (is_every(threshold->class_name) ? classes : 1);
}

static bool check_limits(const struct evaluation *evaluation, struct error *error)
{
    if (evaluation->part_count > JOB_PART_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT,
                       "the checks would have more parts than the limit of %d, one for each "
                       "variant, group and class that \"*\" stands for; split the job",
                       JOB_PART_LIMIT);
    }
    if (evaluation->value_count > JOB_VALUE_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT,
                       "the run would hold more values than the limit of %d, one for each metric, "
                       "class, group and variant; slice by coarser columns, or split the job",
                       JOB_VALUE_LIMIT);
    }
    if (evaluation->byte_count > JOB_RUN_BYTE_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT,
                       "the run would be larger than the limit of %d MiB, because each result "
                       "repeats the names of its groups and classes; shorten those names, or split "
                       "the job",
                       JOB_RUN_BYTE_LIMIT >> 20);
    }
    return context_may_continue(evaluation->context, error);
}

static bool add_metric_size(struct evaluation *evaluation, const struct measured_metric *metric,
                            size_t *memory, struct error *error)
{
    const struct job *job = evaluation->job;
    for (const struct threshold *threshold = metric->spec.thresholds; threshold;
         threshold = threshold->next) {
        size_t parts = count_parts(job, metric, threshold);
        size_t listable = LISTED_PARTS_PER_RUN - MIN(evaluation->part_count, LISTED_PARTS_PER_RUN);
        *memory += MIN(MIN(parts, listable), LISTED_PARTS_PER_CHECK) * MEMORY_PER_PART;
        evaluation->part_count += parts;
    }
    struct value_count classes = count_classes(metric);
    for (size_t i = 0; i <= name_count(metric->result.variant_names); i++) {
        struct prediction_set set = {.variant = i ? &job->variants[i - 1] : NULL};
        struct value_count count = count_values(metric, &set, classes);
        evaluation->value_count += count.values;
        evaluation->byte_count += count.values * TEXT_PER_VALUE + count.name_bytes;
        *memory += count.values * MEMORY_PER_VALUE + 2 * count.name_bytes;
        *memory += i ? MEMORY_PER_VARIANT : 0;
        if (!check_limits(evaluation, error)) {
            return false;
        }
    }
    return true;
}

bool run_size_add_dataset(struct evaluation *evaluation, const struct loaded_dataset *dataset,
                          struct error *error)
{
    size_t memory = 0;
    for (size_t i = 0; i < evaluation->metric_count; i++) {
        const struct measured_metric *metric = &evaluation->metrics[i];
        if (metric->dataset == dataset && !add_metric_size(evaluation, metric, &memory, error)) {
            return false;
        }
    }
    /* jansson's memory is not the arena's, so the budget is charged for it. */
    return arena_charge(evaluation->context->arena, memory) || FAIL_MEMORY(error);
}

size_t run_size_listed_parts(const struct evaluation *evaluation, const struct threshold *threshold)
{
    const struct measured_metric *metric = &evaluation->metrics[threshold->metric];
    const struct intern *classes = metric->result.clean.overall.classes.names;
    size_t longest_names = 0;
    for (size_t i = 0; threshold->class_name && i < name_count(classes); i++) {
        longest_names = MAX(json_text_size(classes->texts[i]), longest_names);
    }
    if (threshold->slice != NOT_SET) {
        longest_names += metric->dataset->slices[threshold->slice].longest_name;
    }
    /* A part has each name as a field, and again in its reason. */
    size_t most =
        MIN(LISTED_PARTS_PER_RUN, LISTED_BYTES_PER_RUN / (TEXT_PER_PART + 2 * longest_names));
    size_t share = evaluation->part_count > most ? most / evaluation->job->threshold_count : most;
    return MAX(MIN(share, LISTED_PARTS_PER_CHECK), 1);
}
