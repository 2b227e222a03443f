#include "core/job/measure/branch.h"

#include "core/job/measure/companions.h"
#include "core/job/measure/explanation.h"
#include "core/job/measure/progress.h"
#include "core/job/measure/readings.h"

static bool adopt_as_base(struct evaluation *evaluation, struct subject *subject,
                          const struct branch *branch, const struct dataset *dataset,
                          struct error *error)
{
    const struct job *job = evaluation->job;
    subject->base = dataset;
    subject->base_is_clean = branch->index == CLEAN_BRANCH;
    for (size_t i = 0; i < subject_slicing_count(job, subject); i++) {
        if (!partition_build(evaluation->context, dataset, &job->slicings[i], job->sample != NULL,
                             &subject->partitions[i], error)) {
            return false;
        }
    }
    return !subject->base_is_clean || companions_add(evaluation, subject, error);
}

static bool check_coverage(const struct evaluation *evaluation, const struct subject *subject,
                           const struct branch *branch, const struct dataset *dataset)
{
    const struct dataset *clean = subject->base;
    if (!clean->coverage_unknown || !subject->base_is_clean ||
        !looks_half_written(clean->units_with_predictions, dataset->units_with_predictions)) {
        return true;
    }
    const char *reason = arena_printf(
        evaluation->context->arena,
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

static bool check_bases(const struct evaluation *evaluation, const struct subject *subject,
                        size_t branch)
{
    for (size_t i = 0; i < evaluation->result_count; i++) {
        const struct result *result = &evaluation->results[i];
        struct measurement *own = &result->branches[branch];
        const char *clean = result->branches[CLEAN_BRANCH].whole.basis;
        if (result->subject != subject || !clean || !own->whole.basis ||
            strcmp(clean, own->whole.basis) == 0) {
            continue;
        }
        own->incomparable = arena_printf(evaluation->context->arena,
                                         "the clean value is of %s, and this variant's of %s",
                                         clean, own->whole.basis);
        if (!own->incomparable) {
            return false;
        }
    }
    return true;
}

static bool measure_subject(struct evaluation *evaluation, struct subject *subject,
                            const struct branch *branch, const struct context *context,
                            struct error *error)
{
    /* The first branch stays, for the others to be joined to. */
    struct context loading = *context;
    loading.arena = subject->base ? context->arena : evaluation->context->arena;
    struct dataset *dataset = ARENA_NEW(loading.arena, struct dataset, 1);
    loading.warnings = warnings_create_filter(loading.arena, context->warnings);
    if (!dataset || !loading.warnings) {
        return FAIL_MEMORY(error);
    }
    if (!inputs_load(&loading, evaluation->job, subject, &branch->opened, branch->options, dataset,
                     error) ||
        (!subject->base && !adopt_as_base(evaluation, subject, branch, dataset, error))) {
        return false;
    }
    dataset->doubt = dataset->doubt ? dataset->doubt : branch->doubt;
    const struct warning *warnings =
        subject->base == dataset ? evaluation->inference_warnings : subject->base_warnings;
    if (!check_coverage(evaluation, subject, branch, dataset) ||
        !warnings_prepend(loading.warnings, evaluation->context->arena, &warnings)) {
        return FAIL_MEMORY(error);
    }
    if (subject->base == dataset) {
        subject->base_warnings = warnings;
    }
    progress_advance(evaluation, "scoring");
    struct scope whole;
    return scope_of_dataset(context, dataset, &whole, error) &&
           readings_take(evaluation, subject, branch->index, &whole, warnings, error) &&
           (check_bases(evaluation, subject, branch->index) || FAIL_MEMORY(error)) &&
           (branch->index != CLEAN_BRANCH ||
            explanation_add_details(evaluation, subject, &whole, error)) &&
           explanation_add_samples(evaluation, subject, branch->index, &whole, error);
}

static bool mark_missing(const struct evaluation *evaluation, const struct branch *branch,
                         const char *why, struct error *error)
{
    const char *reason = text_copy(evaluation->context->arena, text_of(why)).data;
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
                             const struct context *context, struct error *error)
{
    const struct context *opening =
        has_base(evaluation, branch->dataset_index) ? context : evaluation->context;
    if (!inputs_open(opening, evaluation->host, &branch->inputs, &branch->opened, error)) {
        return false;
    }
    for (size_t i = 0; i < evaluation->subject_count; i++) {
        struct subject *subject = &evaluation->subjects[i];
        if (subject->dataset_index == branch->dataset_index &&
            !measure_subject(evaluation, subject, branch, context, error)) {
            return false;
        }
    }
    return inputs_record(evaluation->inputs, &branch->inputs, &branch->opened, error);
}

static const struct source *predictions_of(const struct opened *opened)
{
    return opened->table ? opened->table : opened->predictions;
}

static bool has_its_digest(const struct branch *branch, struct error *error)
{
    char hex[DIGEST_HEX_SIZE];
    const char *expected = json_string_value(branch->sha256);
    digest_to_hex(&source_record(predictions_of(&branch->opened))->digest, hex);
    return !expected || strcmp(hex, expected) == 0 || FAIL(error, "its predictions have changed");
}

static void warn_if_same_bytes(const struct context *context, const struct job *job,
                               const struct opened *clean, const struct opened *variant)
{
    const struct source *clean_source = predictions_of(clean);
    if (clean_source &&
        memcmp(&source_record(clean_source)->digest,
               &source_record(predictions_of(variant))->digest, sizeof(struct digest)) == 0) {
        context_warn(
            context, WARNING_VARIANT_IDENTICAL,
            "its predictions have the same bytes as the clean input, so it cannot show any "
            "degradation; check that %s",
            job->calls_model ? "the model reads the image" : "the transform was applied");
    }
}

bool branch_measure(struct evaluation *evaluation, struct branch *branch,
                    const struct opened *clean, struct error *error)
{
    progress_advance(evaluation, clean ? branch->label : "reading");
    if (branch->missing) {
        return mark_missing(evaluation, branch, branch->missing, error);
    }
    struct context context;
    if (!context_with_scratch(evaluation->context, &context, error)) {
        return false;
    }
    bool is_variant = branch_variant(evaluation->job, branch->index) != NULL;
    context.warning_prefix = branch->label;
    context.warnings = clean && !is_variant ? NULL : context.warnings;
    if (clean && !branch->inputs.table) {
        branch->opened.truth = clean->table ? clean->table : clean->truth;
    }
    bool measured =
        read_and_measure(evaluation, branch, &context, error) && has_its_digest(branch, error);
    if (measured && clean) {
        warn_if_same_bytes(&context, evaluation->job, clean, &branch->opened);
    }
    bool is_tolerated =
        !measured && clean && error->kind != ERROR_CANCELLED && error->kind != ERROR_MEMORY;
    if (is_tolerated) {
        context_warn(&context, WARNING_VARIANT_UNREADABLE, "%s", error->message);
    }
    arena_destroy(context.arena);
    return is_tolerated ? mark_missing(evaluation, branch, error->message, error) : measured;
}
