#include "core/job/measure/prediction_set.h"

#include "core/job/measure/bootstrap.h"
#include "core/job/measure/inputs.h"
#include "core/job/measure/metric_list.h"
#include "core/job/measure/needs.h"
#include "core/job/measure/values.h"
#include "core/job/results/change.h"

/* For progress, relative to reading a prediction set. */
static const double BOOTSTRAP_PASS_WEIGHT = 20;

static double scoring_weight(const struct job *job, const struct prediction_set *set)
{
    return 1 + BOOTSTRAP_PASS_WEIGHT * (double)needs_bootstrap_passes(job, set);
}

double prediction_set_weight(const struct job *job, const struct prediction_set *set)
{
    return 1 + scoring_weight(job, set);
}

/* Makes this the dataset's `base`, whose units, slices and resampling keys all later sets reuse. */
static bool adopt_as_base(struct evaluation *evaluation, struct loaded_dataset *loaded,
                          const struct prediction_set *set, const struct dataset *dataset,
                          struct error *error)
{
    const struct job *job = evaluation->job;
    if (job->resample_by && loaded->index == MAIN_DATASET && !dataset->clusters.groups) {
        return FAIL(error, "resample_by: this input has no column \"%.160s\"", job->resample_by);
    }
    loaded->base = dataset;
    loaded->base_is_clean = set_is_clean(set);
    loaded->slice_count = loaded->index == MAIN_DATASET ? job->slice_count : 0;
    for (size_t i = 0; i < loaded->slice_count; i++) {
        if (!slice_groups_build(evaluation->context, dataset, &job->slices[i], &loaded->slices[i],
                                error)) {
            return false;
        }
    }
    return (!job->has_confidence || bootstrap_make_keys(evaluation->context, loaded, error)) &&
           (!loaded->base_is_clean || metric_list_add_companions(evaluation, loaded, error));
}

static const struct source *predictions_of(const struct prediction_set *set)
{
    return set->sources.table ? set->sources.table : set->sources.predictions;
}

static bool have_same_bytes(const struct source *a, const struct source *b)
{
    return source_record(a)->was_read && source_record(b)->was_read &&
           memcmp(&source_record(a)->digest, &source_record(b)->digest, sizeof(struct digest)) == 0;
}

/* Warns if a variant's predictions copy the clean ones. A few predicted classes may really be the
 * same after a transform, so the loader decides if it has a rule for that. */
static void warn_of_copy(const struct context *context, const struct job *job,
                         const struct loaded_dataset *loaded, const struct prediction_set *clean,
                         const struct prediction_set *variant, const struct dataset *dataset)
{
    const struct loader *loader = loader_of(loaded->kind);
    const char *advice =
        job->calls_model ? "the model reads the image" : "the transform was applied";
    bool has_same_bytes = have_same_bytes(predictions_of(clean), predictions_of(variant));
    if (loader->copies_scores ? loader->copies_scores(dataset, loaded->base) : has_same_bytes) {
        context_warn(context, WARNING_VARIANT_COPIES_CLEAN,
                     "its predictions have the same %s as the clean input, so it cannot show any "
                     "degradation; check that %s",
                     has_same_bytes ? "bytes" : "values", advice);
    } else if (has_same_bytes) {
        context_warn(
            context, WARNING_VARIANT_IDENTICAL,
            "its predictions have the same bytes as the clean input, so it cannot show any "
            "degradation; check that %s",
            advice);
    }
}

/* A table with both labels and predictions may rightly be given as both inputs. A loader that
 * accepts tables therefore compares the columns itself. */
static void warn_of_truth_as_predictions(const struct context *context,
                                         const struct loaded_dataset *loaded,
                                         const struct input_sources *sources)
{
    if (!loader_of(loaded->kind)->accepts_table &&
        have_same_bytes(sources->truth, sources->predictions)) {
        context_warn(context, WARNING_PREDICTIONS_ARE_TRUTH,
                     "the predictions have the same bytes as the truth, so no model was measured");
    }
}

/* Notes why a variant's values may not be compared with the clean ones. */
static bool check_comparable(const struct evaluation *evaluation, struct measured_metric *metric,
                             const struct prediction_set *variant)
{
    struct arena *arena = evaluation->context->arena;
    struct set_values *values = values_of_set(evaluation->job, metric, variant);
    const char *clean_basis = metric->result.clean.basis;
    const struct dataset *clean = metric->dataset->base;
    size_t predicted = variant->scopes[metric->dataset->kind].dataset->units_with_predictions;
    if (clean_basis && values->basis && strcmp(clean_basis, values->basis) != 0) {
        values->incomparable =
            arena_printf(arena, "the clean value is of %s, and this variant's of %s", clean_basis,
                         values->basis);
    } else if (clean->coverage_unknown &&
               looks_half_written(clean->units_with_predictions, predicted)) {
        values->incomparable = arena_printf(
            arena,
            "the clean input has predictions on %zu %s and this variant on %zu, so the clean one "
            "may be half written; if it is whole, say \"complete\": true in the dataset",
            clean->units_with_predictions, loader_of(metric->dataset->kind)->units, predicted);
    } else {
        return true;
    }
    return values->incomparable != NULL;
}

/* Loads the set as one kind of data, and gives the warnings that block its values. */
static bool load(struct evaluation *evaluation, struct loaded_dataset *loaded,
                 struct prediction_set *set, const struct prediction_set *clean,
                 const struct warnings *opening_warnings, const struct warning **warnings,
                 struct error *error)
{
    const struct job *job = evaluation->job;
    struct arena *job_arena = evaluation->context->arena;
    bool is_base = !loaded->base;
    /* The base stays for the whole job, for the other sets to be joined to. */
    struct context context = set->context;
    context.arena = is_base ? job_arena : context.arena;
    context.warnings = warnings_create_filter(context.arena, context.warnings);
    struct dataset *dataset = ARENA_NEW(context.arena, struct dataset, 1);
    if (!dataset || !context.warnings) {
        return FAIL_MEMORY(error);
    }
    warnings_merge(context.warnings, opening_warnings);
    if (!inputs_load(&context, job, loaded, set, dataset, error) ||
        (is_base && !adopt_as_base(evaluation, loaded, set, dataset, error))) {
        return false;
    }
    warn_of_truth_as_predictions(&context, loaded, &set->sources);
    if (clean && set->variant && loaded->base_is_clean) {
        warn_of_copy(&context, job, loaded, clean, set, dataset);
    }
    if (job->datasets[loaded->index].is_call_log && evaluation->inferred->log_warning) {
        context_warn(&context, WARNING_CALLS_FAILED, "%s", evaluation->inferred->log_warning);
    }
    *warnings = !is_base                        ? loaded->base_warnings
                : loaded->index == MAIN_DATASET ? evaluation->inference_warnings
                                                : NULL;
    if (!warnings_prepend(context.warnings, job->accepted, job_arena, warnings)) {
        return FAIL_MEMORY(error);
    }
    loaded->base_warnings = is_base ? *warnings : loaded->base_warnings;
    return scope_of_dataset(&set->context, dataset, &set->scopes[loaded->kind], error);
}

static bool has_base(const struct evaluation *evaluation, size_t dataset_index)
{
    for (size_t i = 0; i < evaluation->dataset_count; i++) {
        if (evaluation->datasets[i].index == dataset_index && !evaluation->datasets[i].base) {
            return false;
        }
    }
    return true;
}

static bool check_digest(const struct prediction_set *set, struct error *error)
{
    char hex[DIGEST_HEX_SIZE];
    digest_to_hex(&source_record(predictions_of(set))->digest, hex);
    return !set->sha256 || strcmp(hex, set->sha256) == 0 ||
           FAIL(error, "its predictions have changed");
}

static bool read_and_score(struct evaluation *evaluation, struct prediction_set *set,
                           const struct prediction_set *clean, struct error *error)
{
    struct context opening = set->context;
    opening.arena =
        has_base(evaluation, set->dataset_index) ? opening.arena : evaluation->context->arena;
    opening.warnings = warnings_create_filter(set->context.arena, opening.warnings);
    const struct warning *warnings[DATA_KIND_COUNT] = {0};
    bool ok = (opening.warnings || FAIL_MEMORY(error)) &&
              inputs_open(&opening, evaluation->host, &set->inputs, &set->sources, error);
    for (size_t i = 0; ok && i < evaluation->dataset_count; i++) {
        struct loaded_dataset *loaded = &evaluation->datasets[i];
        ok = loaded->index != set->dataset_index ||
             load(evaluation, loaded, set, clean, opening.warnings, &warnings[loaded->kind], error);
    }
    /* A champion's ref may lead to someone else's data by now, which the run must not describe. */
    ok = ok && check_digest(set, error) &&
         inputs_record(evaluation->inputs, &set->inputs, &set->sources, error);
    progress_begin_step(evaluation->progress, "scoring", scoring_weight(evaluation->job, set));
    for (size_t i = 0; ok && i < evaluation->dataset_count; i++) {
        const struct loaded_dataset *loaded = &evaluation->datasets[i];
        ok = loaded->index != set->dataset_index ||
             values_compute(evaluation, loaded, set, warnings[loaded->kind], error);
    }
    for (size_t i = 0; ok && set->variant && i < evaluation->metric_count; i++) {
        struct measured_metric *metric = &evaluation->metrics[i];
        ok = metric->dataset->index != MAIN_DATASET || !metric->dataset->base_is_clean ||
             check_comparable(evaluation, metric, set) || FAIL_MEMORY(error);
    }
    return ok;
}

static bool mark_missing(const struct evaluation *evaluation, struct prediction_set *set,
                         const char *why, struct error *error)
{
    set->missing = text_copy(evaluation->context->arena, text_of(why)).data;
    for (size_t i = 0; i < evaluation->metric_count; i++) {
        struct measured_metric *metric = &evaluation->metrics[i];
        if (metric->spec.dataset == set->dataset_index) {
            struct set_values *values = values_of_set(evaluation->job, metric, set);
            *values = (struct set_values){.overall = value_undefined(set->missing),
                                          .missing = set->missing,
                                          .transform = values->transform,
                                          .severity = values->severity};
        }
    }
    return set->missing || FAIL_MEMORY(error);
}

bool prediction_set_measure(struct evaluation *evaluation, struct prediction_set *set,
                            const struct prediction_set *clean, struct error *error)
{
    progress_begin_step(evaluation->progress, clean ? set->label : "reading", 1);
    if (set->missing) {
        progress_begin_step(evaluation->progress, "scoring", scoring_weight(evaluation->job, set));
        return mark_missing(evaluation, set, set->missing, error);
    }
    if (!context_with_scratch(evaluation->context, &set->context, error)) {
        return false;
    }
    set->context.warning_prefix = set->label;
    /* The champion's warnings that count are those that its own run stored. */
    if (set->is_champion &&
        !(set->context.warnings = warnings_create_filter(set->context.arena, NULL))) {
        return FAIL_MEMORY(error);
    }
    if (clean) {
        const struct input_sources *shared = &clean->sources;
        set->sources.truth = set->inputs.table ? NULL
                             : shared->table   ? shared->table
                                               : shared->truth;
        set->sources.history = shared->history;
        set->sources.images = shared->images;
    }
    if (read_and_score(evaluation, set, clean, error)) {
        return true;
    }
    if (!clean || error->kind == ERROR_CANCELLED || error->kind == ERROR_MEMORY) {
        return false;
    }
    context_warn(&set->context, WARNING_VARIANT_UNREADABLE, "%s", error->message);
    return mark_missing(evaluation, set, error->message, error);
}

void prediction_set_free(struct prediction_set *set)
{
    arena_destroy(set->context.arena);
    set->context.arena = NULL;
}
