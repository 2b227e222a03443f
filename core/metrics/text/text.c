/* Error rates of transcribed text, for speech recognition and OCR. */
#include "core/base/locale_number.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/row_function.h"
#include "core/metrics/text/edit_distance.h"

enum {
    TEXT_ROWS_PER_TASK = 256
};

static const struct role role_reference = {
    .name = "label", .type = COLUMN_TEXT, .side = ROLE_TRUTH};
static const struct role role_hypothesis = {
    .name = "prediction", .type = COLUMN_TEXT, .side = ROLE_PREDICTIONS};

/* The bit of enum text_normalization that a name stands for, or 0. */
static unsigned normalization_named(const json_t *name)
{
    const char *text = json_is_string(name) ? json_string_value(name) : "";
    return strcmp(text, "case") == 0          ? NORMALIZE_CASE
           : strcmp(text, "punctuation") == 0 ? NORMALIZE_PUNCTUATION
                                              : 0;
}

static const char *check_normalize(const json_t *names)
{
    bool is_valid = json_is_array(names);
    for (size_t i = 0; i < json_array_size(names); i++) {
        is_valid = is_valid && normalization_named(json_array_get(names, i));
    }
    return is_valid ? NULL : "a list of \"case\" and \"punctuation\"";
}

static const struct option option_normalize = {
    .name = "normalize",
    .type = OPTION_JSON,
    .help = "A list of what to ignore in both texts. `case` turns them to lower case, and "
            "`punctuation` removes every Unicode punctuation mark. By default both count.",
    .schema = "{\"type\": \"array\", \"items\": {\"enum\": [\"case\", \"punctuation\"]}}",
    .check = check_normalize,
    .is_resolved = true,
};

static bool plan_text(const struct metric *metric, const struct config *config,
                      struct column_plan *plan, struct error *error)
{
    (void)metric;
    (void)config;
    return plan_require_all(plan, ROLES(&role_reference, &role_hypothesis), error) &&
           plan_weighted_rows(plan, error);
}

struct edit_request {
    uint32_t token;
    uint32_t normalization;
};

/* For each row of the table. */
struct row_edits {
    double *edits;
    double *lengths;
};

struct edit_pass {
    const struct context *context;
    struct edit_request request;
    const struct column *references, *hypotheses;
    struct edit_buffers **buffers; /* by thread */
    struct row_edits rows;
};

static bool edit_rows(void *data, struct index_range range, size_t thread, struct error *error)
{
    const struct edit_pass *pass = data;
    if (!pass->buffers[thread] &&
        !(pass->buffers[thread] = edit_buffers_create(pass->context->arena))) {
        return FAIL_MEMORY(error);
    }
    for (size_t row = range.first; row < range.end; row++) {
        struct edit_count count;
        if (!context_may_continue(pass->context, error)) {
            return false;
        }
        if (!edit_distance(pass->buffers[thread], pass->references->texts[row],
                           pass->hypotheses->texts[row], (enum text_token)pass->request.token,
                           pass->request.normalization, &count, error)) {
            return table_blame_cell(pass->references, row, error);
        }
        pass->rows.edits[row] = (double)count.edits;
        pass->rows.lengths[row] = (double)count.length;
    }
    return true;
}

/* In lower case, these two are ordinary words. */
static bool is_missing_text(struct text text)
{
    return text.size <= strlen("#N/A") && is_missing_marker(text) && !text_is(text, "none") &&
           !text_is(text, "na");
}

static void warn_of_missing_matches(const struct edit_pass *pass, size_t row_count)
{
    for (size_t row = 0; row < row_count; row++) {
        if (pass->rows.edits[row] == 0 && is_missing_text(pass->references->texts[row]) &&
            is_missing_text(pass->hypotheses->texts[row])) {
            struct error place;
            error_set(&place, ERROR_INPUT,
                      "the label and the prediction both seem to be missing, which counted as a "
                      "match");
            table_blame_cell(pass->references, row, &place);
            context_warn(pass->context, WARNING_MISSING_TEXTS_MATCH, "%s", place.message);
            return;
        }
    }
}

static bool build_edits(const struct scope *scope, const void *key, const void **shared,
                        struct error *error)
{
    const struct table *table = scope_table(scope);
    struct arena *arena = scope->context->arena;
    struct row_edits *rows = ARENA_NEW(arena, struct row_edits, 1);
    struct edit_pass pass = {
        .context = scope->context,
        .request = *(const struct edit_request *)key,
        .references = table_column(table, &role_reference),
        .hypotheses = table_column(table, &role_hypothesis),
        .buffers = ARENA_NEW(arena, struct edit_buffers *, context_thread_count(scope->context)),
        .rows = {ARENA_NEW(arena, double, table->row_count),
                 ARENA_NEW(arena, double, table->row_count)},
    };
    if (!rows || !pass.buffers || !pass.rows.edits || !pass.rows.lengths) {
        return FAIL_MEMORY(error);
    }
    *rows = pass.rows;
    *shared = rows;
    if (!parallel_for_ranges(scope->context, table->row_count, TEXT_ROWS_PER_TASK, edit_rows, &pass,
                             error)) {
        return false;
    }
    if (pass.request.token == TOKEN_WHOLE_TEXT) {
        warn_of_missing_matches(&pass, table->row_count);
    }
    return true;
}

static unsigned normalization_of(const struct config *config)
{
    const json_t *names = config_get(config, &option_normalize)->json;
    unsigned normalization = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        normalization |= normalization_named(json_array_get(names, i));
    }
    return normalization;
}

static bool get_edits(const struct scope *scope, const struct config *config, enum text_token token,
                      const struct row_edits **rows, struct error *error)
{
    struct edit_request request = {token, normalization_of(config)};
    return SCOPE_CACHED(scope, CACHE_DATASET, build_edits, request, rows, error);
}

static bool compute_text(const struct metric *metric, const struct scope *scope,
                         const struct config *config, struct metric_output *output,
                         struct error *error)
{
    struct weighted_rows rows = rows_weighted(scope);
    const struct row_edits *counted;
    struct weighted_sum edits, lengths;
    if (!get_edits(scope, config, (enum text_token)metric->which, &counted, error) ||
        !row_function_sum(scope, &rows, row_function_of_column(counted->edits), &edits, error) ||
        !row_function_sum(scope, &rows, row_function_of_column(counted->lengths), &lengths,
                          error)) {
        return false;
    }
    /* A group whose texts are all empty may match exactly, but a whole table of them tests nothing.
     */
    bool can_match = lengths.total > 0 || !scope_is_whole(scope);
    output->score =
        metric->which == TOKEN_WHOLE_TEXT && can_match
            ? score_share(scope, edits.weight - edits.total, edits.weight, reason_no_rows)
            : score_of_ratio_of_sums(edits, lengths, "every label is empty");
    /* The list is written in one order, so that equal settings compare as equal. */
    unsigned normalization = normalization_of(config);
    return ADD_TO_PROTOCOL(output, "normalize",
                           json_pack("[s*s*]", normalization & NORMALIZE_CASE ? "case" : NULL,
                                     normalization & NORMALIZE_PUNCTUATION ? "punctuation" : NULL),
                           error);
}

static bool find_edits(const struct scope *scope, const struct config *config,
                       enum text_token token, double *losses, struct error *error)
{
    const struct row_edits *counted;
    return get_edits(scope, config, token, &counted, error) &&
           row_function_losses(scope, row_function_of_column(counted->edits), losses, error);
}

static bool find_word_edits(const struct scope *scope, const struct config *config, double *losses,
                            struct error *error)
{
    return find_edits(scope, config, TOKEN_WORD, losses, error);
}

static bool find_character_edits(const struct scope *scope, const struct config *config,
                                 double *losses, struct error *error)
{
    return find_edits(scope, config, TOKEN_CHARACTER, losses, error);
}

static bool find_mismatches(const struct scope *scope, const struct config *config, double *losses,
                            struct error *error)
{
    return find_edits(scope, config, TOKEN_WHOLE_TEXT, losses, error);
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    (void)config;
    return describe_row(scope, ROLES(&role_reference, &role_hypothesis), unit, facts, error);
}

static const struct family family = {
    .name = "text",
    .display_name = "Text",
    .keywords = STRINGS("speech recognition", "ASR", "OCR", "transcription"),
    .data = DATA_TABLE,
    .reference = "jiwer 4, with its default transforms",
    .schema = "table_v1",
    .task_type = "text_recognition",
    .required_columns = STRINGS("label", "prediction"),
    .roles = ROLES(&role_reference, &role_hypothesis, &role_weight),
};

#define EXAMPLE(result, working)                                                                   \
    {                                                                                              \
        .dataset = "{\"table\": {\"text\": \"label,prediction\\nopen the valve,open a "            \
                   "valve\\nstop,stop\\n\"}}",                                                     \
        .value = (result), .explanation = (working)                                                \
    }

#define COMPARED(token)                                                                            \
    .options = OPTIONS(&option_normalize), .plan = plan_text, .compute = compute_text,             \
    .which = (token)

#define ERROR_RATE(token)                                                                          \
    .direction = LOWER_IS_BETTER, .max = INFINITY, .loosest_max = 1, COMPARED(token)

static const struct metric metrics[] = {
    {
        .name = "wer",
        .display_name = "Word error rate",
        .description = "The words that must be replaced, added or removed to correct the "
                       "predictions, for each word in the labels.",
        .methodology =
            "The edits of all rows over the words of all labels, as jiwer.wer. It is a fraction, "
            "so 5% is 0.05, and it can be above 1. Words are separated by spaces. As in jiwer, a "
            "lone tab or line break does not separate them. An empty prediction misses every word.",
        .keywords = STRINGS("Levenshtein", "edit distance"),
        .example = EXAMPLE(0.25, "1 of the 4 words is replaced."),
        .explainer = &(const struct explainer){"word edits", find_word_edits, describe},
        ERROR_RATE(TOKEN_WORD),
    },
    {
        .name = "cer",
        .display_name = "Character error rate",
        .description = "The characters that must be replaced, added or removed to correct the "
                       "predictions, for each character in the labels.",
        .methodology = "The edits of all rows over the characters of all labels, as jiwer.cer. It "
                       "is a fraction, and it can be above 1. A character is a Unicode code point. "
                       "Spaces count, except at the ends of a text.",
        .keywords = STRINGS("Levenshtein", "edit distance"),
        .example =
            EXAMPLE(3.0 / 18,
                    "Turning \"a\" into \"the\" takes 3 edits, and the labels have 18 characters."),
        .explainer = &(const struct explainer){"character edits", find_character_edits, describe},
        ERROR_RATE(TOKEN_CHARACTER),
    },
    {
        .name = "exact_match",
        .display_name = "Exact match",
        .description = "The share of rows whose prediction is exactly the label.",
        .methodology = "Cells are compared as text, so `007` is not `7`. Spaces at the ends of a "
                       "text are ignored.",
        .keywords = STRINGS("EM", "sentence error rate", "string accuracy"),
        .max = 1,
        .example = EXAMPLE(0.5, "1 of the 2 rows matches."),
        .explainer = &(const struct explainer){"1 if the texts differ", find_mismatches, describe},
        COMPARED(TOKEN_WHOLE_TEXT),
    },
};

const struct metric_set text_metrics = {&family, "edit_distance", metrics, COUNT_OF(metrics),
                                        METRIC_POINTWISE};
