/* The order of a job's work: call the model, then measure the main dataset's branches and the
 * other datasets. A fault in a clean input ends the job; in any other branch, only that branch. */
#include "core/job/measure/companions.h"
#include "core/job/measure/explanation.h"
#include "core/job/measure/inputs.h"
#include "core/job/measure/readings.h"

struct progress {
    const struct job_host *host;
    double start; /* calling a model takes all that comes before */
    size_t step;
    size_t steps;
};

static const double INFERENCE_SHARE = 0.95;

static void report(const struct job_host *host, double fraction, const char *stage)
{
    if (host->progress) {
        host->progress(host->context, fraction, stage);
    }
}

static void begin_step(struct progress *progress, const char *stage)
{
    double done = (double)progress->step++ / (double)progress->steps;
    report(progress->host, progress->start + (1 - progress->start) * done, stage);
}

/* One branch on its way through. */
struct branch {
    size_t index;
    size_t dataset_index;
    struct job_inputs inputs;
    struct opened opened;
    const char *label;   /* for warnings and progress */
    const char *missing; /* set beforehand if it has no input */
    const char *doubt;
};

static bool adopt_as_base(struct evaluation *evaluation, struct subject *subject,
                          const struct branch *branch, const struct dataset *dataset,
                          struct error *error)
{
    const struct job *job = evaluation->job;
    subject->base = dataset;
    subject->base_is_clean = branch->index == CLEAN_BRANCH;
    for (size_t i = 0; subject->dataset_index == MAIN_DATASET && i < job->slicing_count; i++) {
        if (!partition_build(evaluation->work, dataset, &job->slicings[i], &subject->partitions[i],
                             error)) {
            return false;
        }
    }
    return !subject->base_is_clean || companions_add(evaluation, subject, error);
}

/* A half-written clean input would flatter every comparison with it. */
static bool check_coverage(const struct evaluation *evaluation, const struct subject *subject,
                           const struct branch *branch, const struct dataset *dataset)
{
    const struct dataset *clean = subject->base;
    if (!clean->coverage_unknown || !subject->base_is_clean ||
        10 * clean->units_with_predictions >= 9 * dataset->units_with_predictions) {
        return true;
    }
    const char *reason = arena_printf(
        evaluation->work->arena,
        "the clean input has predictions on %zu %s and this variant on %zu, so the clean one may "
        "be half written; if it is whole, say \"complete\": true in the dataset",
        clean->units_with_predictions, loader_of(subject->kind)->units,
        dataset->units_with_predictions);
    for (size_t i = 0; i < evaluation->result_count; i++) {
        if (evaluation->results[i].subject == subject) {
            evaluation->results[i].branches[branch->index].incomparable = reason;
        }
    }
    return reason != NULL;
}

static bool measure_subject(struct evaluation *evaluation, struct subject *subject,
                            const struct branch *branch, const struct work *work,
                            struct progress *progress, struct error *error)
{
    /* The first branch stays, for the others to be joined to. */
    struct work loading = *work;
    loading.arena = subject->base ? work->arena : evaluation->work->arena;
    struct dataset *dataset = ARENA_NEW(loading.arena, struct dataset, 1);
    if (!dataset) {
        return FAIL_MEMORY(error);
    }
    if (!inputs_load(&loading, evaluation->job, subject, &branch->opened, dataset, error) ||
        (!subject->base && !adopt_as_base(evaluation, subject, branch, dataset, error))) {
        return false;
    }
    dataset->doubt = dataset->doubt ? dataset->doubt : branch->doubt;
    if (!check_coverage(evaluation, subject, branch, dataset)) {
        return FAIL_MEMORY(error);
    }
    report(progress->host,
           progress->start +
               (1 - progress->start) * ((double)progress->step - 0.5) / (double)progress->steps,
           "scoring");
    struct scope whole;
    return scope_of_dataset(work, dataset, &whole, error) &&
           readings_take(evaluation, subject, branch->index, &whole, error) &&
           (branch->index != CLEAN_BRANCH ||
            explanation_add_details(evaluation, subject, &whole, error)) &&
           explanation_add_samples(evaluation, subject, branch->index, &whole, error);
}

static bool mark_missing(const struct evaluation *evaluation, const struct branch *branch,
                         const char *why, struct error *error)
{
    const char *reason = text_copy(evaluation->work->arena, text_of(why)).data;
    for (size_t i = 0; i < evaluation->result_count; i++) {
        if (evaluation->results[i].spec.dataset == branch->dataset_index) {
            evaluation->results[i].branches[branch->index] =
                (struct measurement){.whole.score = score_undefined(reason, 0), .missing = reason};
        }
    }
    return reason || FAIL_MEMORY(error);
}

static bool has_base(const struct evaluation *evaluation, size_t dataset_index)
{
    for (size_t i = 0; i < evaluation->subject_count; i++) {
        if (evaluation->subjects[i].dataset_index == dataset_index &&
            !evaluation->subjects[i].base) {
            return false;
        }
    }
    return true;
}

static bool read_and_measure(struct evaluation *evaluation, struct branch *branch,
                             const struct work *work, struct progress *progress,
                             struct error *error)
{
    const struct work *opening =
        has_base(evaluation, branch->dataset_index) ? work : evaluation->work;
    if (!inputs_open(opening, evaluation->host, &branch->inputs, &branch->opened, error)) {
        return false;
    }
    for (size_t i = 0; i < evaluation->subject_count; i++) {
        struct subject *subject = &evaluation->subjects[i];
        if (subject->dataset_index == branch->dataset_index &&
            !measure_subject(evaluation, subject, branch, work, progress, error)) {
            return false;
        }
    }
    return inputs_record(evaluation->inputs, &branch->inputs, &branch->opened, error);
}

static const struct source *predictions_of(const struct opened *opened)
{
    return opened->table ? opened->table : opened->predictions;
}

static void warn_if_same_bytes(const struct work *work, const struct opened *clean,
                               const struct opened *variant)
{
    const struct source *clean_source = predictions_of(clean);
    if (clean_source &&
        memcmp(&source_record(clean_source)->digest,
               &source_record(predictions_of(variant))->digest, sizeof(struct digest)) == 0) {
        work_warn(work, "variant_identical",
                  "its predictions have the same bytes as the clean input, so it cannot show any "
                  "degradation; check that the transform was applied");
    }
}

/* `clean` is NULL for a clean branch. */
static bool measure_branch(struct evaluation *evaluation, struct branch *branch,
                           const struct opened *clean, struct progress *progress,
                           struct error *error)
{
    begin_step(progress, clean ? branch->label : "reading");
    if (branch->missing) {
        return mark_missing(evaluation, branch, branch->missing, error);
    }
    struct work work;
    if (!work_scratch(evaluation->work, &work, error)) {
        return false;
    }
    bool is_variant = branch_variant(evaluation->job, branch->index) != NULL;
    work.warning_prefix = branch->label;
    work.warnings = clean && !is_variant ? NULL : work.warnings;
    if (clean && !branch->inputs.table) {
        branch->opened.truth = clean->table ? clean->table : clean->truth;
    }
    bool measured = read_and_measure(evaluation, branch, &work, progress, error);
    if (measured && clean) {
        warn_if_same_bytes(&work, clean, &branch->opened);
    }
    bool is_tolerated =
        !measured && clean && error->kind != ERROR_CANCELLED && error->kind != ERROR_MEMORY;
    if (is_tolerated) {
        work_warn(&work, "variant_unreadable", "%s", error->message);
    }
    arena_destroy(work.arena);
    return is_tolerated ? mark_missing(evaluation, branch, error->message, error) : measured;
}

static bool use_inferred(const struct evaluation *evaluation, const char *ref, const json_t **input,
                         struct error *error)
{
    *input = ref ? json_owned_by(evaluation->work->arena, json_string(ref)) : NULL;
    return !ref || *input || FAIL_MEMORY(error);
}

static bool take_inferred_predictions(const struct evaluation *evaluation, struct branch *branch,
                                      struct error *error)
{
    if (!evaluation->inferred) {
        return true;
    }
    const struct inference_predictions *made = &evaluation->inferred->branches[branch->index];
    branch->missing = made->missing;
    return use_inferred(evaluation, made->ref, &branch->inputs.predictions, error);
}

/* A paired interval needs the champion's predictions themselves, so they are read again. */
static bool measure_champion(struct evaluation *evaluation, const struct opened *clean,
                             struct progress *progress, struct error *error)
{
    const struct job *job = evaluation->job;
    bool is_needed = false;
    for (size_t i = 0; i < job->threshold_count; i++) {
        is_needed |=
            threshold_is_regression(&job->thresholds[i]) && job->thresholds[i].confidence > 0;
    }
    if (!is_needed || !evaluation->champion) {
        return true;
    }
    const json_t *dataset =
        json_object_get(json_object_get(evaluation->champion, "request"), "dataset");
    const json_t *kept =
        json_object_get(json_object_get(evaluation->champion, "predictions"), "clean");
    struct branch branch = {
        .index = champion_branch(job),
        .inputs = {"compare_to",
                   .predictions = kept ? kept : json_object_get(dataset, "predictions")},
        .label = "the run to compare to",
    };
    if (!branch.inputs.predictions || json_is_null(branch.inputs.predictions)) {
        branch.inputs =
            (struct job_inputs){"compare_to", .table = json_object_get(dataset, "table")};
        branch.missing = branch.inputs.table ? NULL : "it has no predictions";
    }
    return measure_branch(evaluation, &branch, clean, progress, error);
}

static bool measure_main(struct evaluation *evaluation, struct branch *clean,
                         struct progress *progress, struct error *error)
{
    const struct job *job = evaluation->job;
    if (!take_inferred_predictions(evaluation, clean, error) ||
        !measure_branch(evaluation, clean, NULL, progress, error)) {
        return false;
    }
    for (size_t i = 0; i < job->variant_count; i++) {
        struct branch branch = {
            .index = i + 1,
            .inputs = job->variants[i].inputs,
            .label = arena_printf(evaluation->work->arena, "variant %s", job->variants[i].name),
        };
        if (!(branch.label || FAIL_MEMORY(error)) ||
            !take_inferred_predictions(evaluation, &branch, error) ||
            !measure_branch(evaluation, &branch, &clean->opened, progress, error)) {
            return false;
        }
    }
    return measure_champion(evaluation, &clean->opened, progress, error);
}

static bool measure_other(struct evaluation *evaluation, size_t dataset_index,
                          struct progress *progress, struct error *error)
{
    const struct job_dataset *dataset = &evaluation->job->datasets[dataset_index];
    struct branch branch = {
        .dataset_index = dataset_index, .inputs = dataset->inputs, .label = dataset->inputs.role};
    if (dataset->is_call_log) {
        const struct inference_result *inferred = evaluation->inferred;
        branch.doubt = inferred->log_doubt;
        branch.missing = inferred->log_ref ? NULL : inferred->log_doubt;
        if (!use_inferred(evaluation, inferred->log_ref, &branch.inputs.table, error)) {
            return false;
        }
    }
    return measure_branch(evaluation, &branch, NULL, progress, error);
}

static void report_calls(void *host, double fraction)
{
    report(host, INFERENCE_SHARE * fraction, "calling the model");
}

static bool call_model(struct evaluation *evaluation, struct branch *clean, struct error *error)
{
    const struct work *work = evaluation->work;
    const struct job *job = evaluation->job;
    const struct job_host *host = evaluation->host;
    const struct job_dataset *dataset = &job->datasets[MAIN_DATASET];
    size_t count = job->variant_count + 1;
    struct inference_branch *branches = ARENA_NEW(work->arena, struct inference_branch, count);
    struct inference_result *result = ARENA_NEW(work->arena, struct inference_result, 1);
    if (!branches || !result ||
        !(result->branches = ARENA_NEW(work->arena, struct inference_predictions, count))) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < job->variant_count; i++) {
        const struct job_variant *variant = &job->variants[i];
        branches[i + 1] = (struct inference_branch){variant->name, variant->transform,
                                                    (int)json_number_value(variant->severity)};
    }
    struct dataset units = {0};
    struct inference_request request = {
        .inference = job->inference,
        .units = &units,
        .branches = branches,
        .branch_count = count,
        .seed = job->seed,
        .progress = report_calls,
        .progress_context = (void *)host,
    };
    evaluation->inferred = result;
    if (!(host->infer || FAIL(error, "no model can be called here")) ||
        !inputs_open(work, host, &clean->inputs, &clean->opened, error) ||
        !inputs_list_units(work, job, &clean->opened, &units, error) ||
        !inputs_record(evaluation->inputs, &clean->inputs, &clean->opened, error) ||
        !inputs_open_ref(work, host, "dataset", "images", dataset->images, &request.images,
                         error)) {
        return false;
    }
    clean->inputs.truth = NULL; /* it stays open */
    return host->infer(host->context, work, &request, result, error) &&
           inputs_record_ref(evaluation->inputs, "dataset", "images", dataset->images,
                             request.images, error);
}

static struct subject *subject_for(struct evaluation *evaluation, const struct job_metric *spec)
{
    for (size_t i = 0; i < evaluation->subject_count; i++) {
        struct subject *subject = &evaluation->subjects[i];
        if (subject->dataset_index == spec->dataset && subject->kind == spec->family->data) {
            return subject;
        }
    }
    struct subject *subject = &evaluation->subjects[evaluation->subject_count++];
    *subject = (struct subject){.dataset_index = spec->dataset, .kind = spec->family->data};
    return subject;
}

static bool lay_out_results(struct evaluation *evaluation, struct error *error)
{
    const struct job *job = evaluation->job;
    struct arena *arena = evaluation->work->arena;
    evaluation->subjects = ARENA_NEW(arena, struct subject, job->dataset_count * DATA_KIND_COUNT);
    evaluation->results = ARENA_NEW(arena, struct result, 2 * job->metric_count);
    if (!evaluation->subjects || !evaluation->results) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < job->metric_count; i++) {
        if (!result_add(evaluation, &job->metrics[i], subject_for(evaluation, &job->metrics[i]),
                        error)) {
            return false;
        }
    }
    return true;
}

bool evaluation_measure(struct evaluation *evaluation, struct error *error)
{
    const struct job *job = evaluation->job;
    struct branch clean = {.inputs = job->datasets[MAIN_DATASET].inputs};
    struct progress progress = {evaluation->host, job->calls_model ? INFERENCE_SHARE : 0, 0,
                                job->dataset_count + job->variant_count +
                                    (job->compare_to != NULL)};
    if (!lay_out_results(evaluation, error) ||
        (job->calls_model && !call_model(evaluation, &clean, error))) {
        return false;
    }
    for (size_t i = 0; i < job->dataset_count; i++) {
        if (job_dataset_is_used(&job->datasets[i]) &&
            !(i == MAIN_DATASET ? measure_main(evaluation, &clean, &progress, error)
                                : measure_other(evaluation, i, &progress, error))) {
            return false;
        }
    }
    return true;
}
