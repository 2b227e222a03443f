/* The request's `thresholds`. Whatever would quietly disable a gate is refused. */
#include "core/base/number.h"
#include "core/job/request/sections.h"

static const struct option METRIC = {"metric", OPTION_STRING, "the key of one of the job's results",
                                     .required = true};
static const struct option MIN = {.name = "min", .type = OPTION_NUMBER};
static const struct option MAX = {.name = "max", .type = OPTION_NUMBER};
static const struct option MAX_DEGRADATION = {
    "max_degradation_percent", OPTION_NUMBER,
    .help = "how much worse than the clean value a variant's may be"};
static const struct option MAX_GAP = {"max_gap", OPTION_NUMBER,
                                      "how far apart the best and worst groups of the slice may be",
                                      .max = INFINITY};
static const struct option MAX_REGRESSION = {
    "max_regression", OPTION_NUMBER,
    .help = "how much worse than the run in `compare_to` the value may be"};
static const struct option MAX_REGRESSION_PERCENT = {
    "max_regression_percent", OPTION_NUMBER, .help = "the same as `max_regression`, in percent"};
static const struct option CLASS = {"class", OPTION_LABEL, .help = "a class, or * for every one"};
static const struct option VARIANT = {"variant", OPTION_STRING,
                                      .help = "a variant, or * for every one"};
static const struct option MIN_SAMPLES = {"min_samples", OPTION_INTEGER,
                                          "with fewer samples, the check is na", .max = INFINITY};
static const struct option CONFIDENCE = {
    "confidence", OPTION_NUMBER, "judge by bounds at this confidence instead of by the value",
    .min = 0.5,   .max = 0.9999, .above_min = true};
static const struct option MIN_PASS_RATE = {
    "min_pass_rate", OPTION_NUMBER,
    "With \"*\", the share of the parts that must pass. By default all must.", .max = 1,
    .above_min = true};
static const struct option NAME = {"name", OPTION_STRING, .help = "A name for the check to show."};
static const struct option RESAMPLES = {"resamples", OPTION_INTEGER, .fallback = "1000", .min = 200,
                                        .max = 100000};
const struct option *const *const threshold_options = OPTIONS(
    &METRIC, &MIN, &MAX, &MAX_DEGRADATION, &MAX_GAP, &MAX_REGRESSION, &MAX_REGRESSION_PERCENT,
    &CLASS, &VARIANT, &MIN_SAMPLES, &CONFIDENCE, &RESAMPLES, &MIN_PASS_RATE, &NAME);

/* The option that holds each kind's upper limit. */
static const struct option *const UPPER_LIMITS[] = {
    [LIMIT_RANGE] = &MAX,
    [LIMIT_DEGRADATION_PERCENT] = &MAX_DEGRADATION,
    [LIMIT_GAP] = &MAX_GAP,
    [LIMIT_REGRESSION] = &MAX_REGRESSION,
    [LIMIT_REGRESSION_PERCENT] = &MAX_REGRESSION_PERCENT,
};

struct threshold_parser {
    struct job *job;
    struct threshold *threshold;
    struct config config;
    const struct place *place;
    struct validation *validation;
};

static bool is_given(const struct threshold_parser *parser, const struct option *option)
{
    return config_get(&parser->config, option)->given;
}

static size_t find_result(const struct threshold_parser *parser, const char *name)
{
    const struct job *job = parser->job;
    const struct place *place = PLACE_KEY(parser->place, "metric");
    struct suggestion suggestion = {.typed = name};
    struct suggestion among_full_names = {.typed = name};
    size_t by_full_name = NOT_SET;
    size_t full_name_count = 0;
    for (size_t i = 0; i < job->metric_count; i++) {
        suggestion_offer(&suggestion, job->metrics[i].key);
        if (suggestion.is_known) {
            return i;
        }
        if (strcmp(job->metrics[i].full_name, name) == 0) {
            by_full_name = i;
            full_name_count++;
        }
        suggestion_offer(&among_full_names, job->metrics[i].full_name);
    }
    if (full_name_count == 1) {
        return by_full_name;
    }
    if (full_name_count) {
        validation_error(parser->validation, place,
                         "the job has %zu results of %s; name one by its metric_name",
                         full_name_count, name);
    } else if (suggestion.best || (among_full_names.best && strchr(name, '.'))) {
        validation_error_unknown(parser->validation, place, "result",
                                 suggestion.best ? &suggestion : &among_full_names);
    } else {
        validation_error(parser->validation, place,
                         "no result has the key \"%.160s\"; add that metric to \"metrics\"", name);
    }
    return NOT_SET;
}

static bool parse_limit(const struct threshold_parser *parser)
{
    struct threshold *threshold = parser->threshold;
    size_t kinds = 0;
    threshold->min = config_number_or(&parser->config, &MIN, -INFINITY);
    threshold->max = INFINITY;
    for (enum limit_kind kind = 0; kind < COUNT_OF(UPPER_LIMITS); kind++) {
        if (is_given(parser, UPPER_LIMITS[kind])) {
            threshold->kind = kind;
            threshold->max = config_number(&parser->config, UPPER_LIMITS[kind]);
        }
        kinds +=
            is_given(parser, UPPER_LIMITS[kind]) || (kind == LIMIT_RANGE && is_given(parser, &MIN));
    }
    if (kinds != 1) {
        validation_error(
            parser->validation, parser->place,
            "a threshold needs %s limit: min and/or max, max_degradation_percent, max_gap, "
            "max_regression or max_regression_percent",
            kinds ? "just one kind of" : "a");
    } else if (threshold->min > threshold->max) {
        validation_error(parser->validation, parser->place,
                         "min is above max, so nothing could pass");
    }
    return kinds == 1;
}

static void check_within(const struct threshold_parser *parser, const struct option *option,
                         double least, double most, const char *key)
{
    double limit = config_number(&parser->config, option);
    if (!is_given(parser, option) || (limit >= least && limit <= most)) {
        return;
    }
    bool is_low = limit < least;
    const char *limited = option == &MIN || option == &MAX ? ""
                          : option == &MAX_GAP             ? "a gap in "
                                                           : "a loss in ";
    bool looks_like_percent = most == 1 && limit > 1 && limit <= 100;
    validation_error(parser->validation, PLACE_KEY(parser->place, option->name),
                     "%s is %s, but %s%s is never %s %s%s", option->name, number_exact(limit).text,
                     limited, key, is_low ? "below" : "above",
                     number_brief(is_low ? least : most).text,
                     looks_like_percent ? "; write a percentage as a fraction, so 20% is 0.2" : "");
}

static void check_limit_in_range(const struct threshold_parser *parser,
                                 const struct job_metric *spec)
{
    const struct metric *metric = spec->metric;
    double width = metric->max - metric->min;
    bool can_only_lose_all = spec->direction == HIGHER_IS_BETTER && metric->min >= 0;
    double most_percent = can_only_lose_all ? 100 : INFINITY;
    check_within(parser, &MIN, metric->min, metric->max, spec->key);
    check_within(parser, &MAX, metric->min, metric->max, spec->key);
    check_within(parser, &MAX_GAP, 0, width, spec->key);
    check_within(parser, &MAX_REGRESSION, -width, width, spec->key);
    check_within(parser, &MAX_DEGRADATION, -INFINITY, most_percent, spec->key);
    check_within(parser, &MAX_REGRESSION_PERCENT, -INFINITY, most_percent, spec->key);
}

static void parse_variant(const struct threshold_parser *parser)
{
    const struct job *job = parser->job;
    struct threshold *threshold = parser->threshold;
    threshold->variant = config_get(&parser->config, &VARIANT)->text;
    if (!threshold->variant && threshold->kind == LIMIT_DEGRADATION_PERCENT) {
        threshold->variant = EVERY;
    }
    if (!threshold->variant) {
        return;
    }
    struct suggestion suggestion = {.typed = threshold->variant};
    for (size_t i = 0; i < job->variant_count; i++) {
        suggestion_offer(&suggestion, job->variants[i].name);
    }
    if (!json_object_size(json_object_get(job->request, "variants"))) {
        validation_error(parser->validation, parser->place,
                         "this limit needs variants, and the job has none");
    } else if (!suggestion.is_known && !is_every(threshold->variant)) {
        validation_error_unknown(parser->validation, PLACE_KEY(parser->place, "variant"), "variant",
                                 &suggestion);
    }
}

/* A group is named by its cell's text, which may be empty. */
static const char *parse_group(const struct threshold_parser *parser, const json_t *slice,
                               const char *column, const struct place *place)
{
    const struct option group = {column, OPTION_LABEL, "a group's name, or \"*\"",
                                 .required = true};
    struct config config;
    config_parse(&config, OPTIONS(&group), slice, place, parser->validation);
    return config.count ? config.values[0].text : NULL;
}

static void parse_slice(const struct threshold_parser *parser)
{
    struct threshold *threshold = parser->threshold;
    const struct place *place = PLACE_KEY(parser->place, "slice");
    const json_t *slice = json_member(threshold->written, "slice");
    size_t count = json_object_size(slice);
    if (!slice) {
        return;
    }
    if (count < 1 || count > SLICE_COLUMN_LIMIT) {
        validation_error(
            parser->validation, place,
            "slice: expected one or two columns with their groups, such as {\"site\": \"*\"}");
        return;
    }
    void *first = json_object_iter((json_t *)slice);
    const char *columns[] = {json_object_iter_key(first),
                             json_object_iter_key(json_object_iter_next((json_t *)slice, first))};
    threshold->slice = job_find_slice(parser->job, columns, count, place, parser->validation);
    for (size_t i = 0; threshold->slice != NOT_SET && i < count; i++) {
        size_t column = parser->job->slices[threshold->slice].columns[i];
        threshold->groups[i] =
            parse_group(parser, slice, parser->job->slice_columns[column], place);
    }
}

static void parse_confidence(const struct threshold_parser *parser, const struct job_metric *spec)
{
    /* With fewer draws beyond it than this, a bound is mostly chance. */
    const double least_draws_in_tail = 10;
    const struct place *place = PLACE_KEY(parser->place, "confidence");
    struct threshold *threshold = parser->threshold;
    threshold->confidence = config_number(&parser->config, &CONFIDENCE);
    if (!is_given(parser, &CONFIDENCE)) {
        if (is_given(parser, &RESAMPLES)) {
            validation_error(parser->validation, place,
                             "resamples has no effect without confidence");
        }
        return;
    }
    const char *why = spec->family->no_interval;
    if (why || spec->metric->no_interval) {
        validation_error(parser->validation, place, "confidence cannot be used with %s: %s",
                         spec->key, why ? why : "it is not a statistic of independent units");
    } else if (threshold->variant && threshold_is_regression(threshold)) {
        validation_error(parser->validation, place,
                         "confidence cannot compare a variant with that of another run");
    } else if (spec->dataset != MAIN_DATASET && threshold_is_regression(threshold)) {
        validation_error(parser->validation, place,
                         "confidence can compare with another run only on the main dataset");
    }
    threshold->resamples = (size_t)fmax(config_number(&parser->config, &RESAMPLES),
                                        round(least_draws_in_tail / (1 - threshold->confidence)));
    parser->job->has_confidence = true;
}

static void check_selectors(const struct threshold_parser *parser, const struct job_metric *spec)
{
    const struct threshold *threshold = parser->threshold;
    if (threshold->class_name && !spec->metric->has_classes) {
        validation_error(parser->validation, PLACE_KEY(parser->place, "class"),
                         "%s has no per-class values", spec->key);
    }
    if ((threshold->variant || threshold->slice != NOT_SET) && spec->dataset != MAIN_DATASET) {
        validation_error(parser->validation, parser->place,
                         "only the main dataset has variants and slices, and %s reads another",
                         spec->key);
    }
    if (threshold->kind == LIMIT_GAP && !threshold_spans_groups(threshold)) {
        validation_error(parser->validation, parser->place,
                         "max_gap needs groups to compare, such as \"slice\": {\"site\": \"*\"}");
    }
    if (is_given(parser, &MIN_PASS_RATE) && !threshold_has_parts(threshold)) {
        validation_error(parser->validation, PLACE_KEY(parser->place, MIN_PASS_RATE.name),
                         "min_pass_rate needs parts to count: \"*\" as the class, the variant or a "
                         "slice's group");
    }
    if (threshold_is_regression(threshold) && !parser->job->compare_to) {
        validation_error(
            parser->validation, parser->place,
            "a regression limit needs the job's compare_to, such as \"alias:champion\"");
    }
}

static void parse_threshold(struct threshold_parser *parser)
{
    struct threshold *threshold = parser->threshold;
    if (!json_is_object(threshold->written)) {
        validation_error(parser->validation, parser->place,
                         "expected an object such as {\"metric\": \"map\", \"min\": 0.4}");
        return;
    }
    options_refuse_unknown(threshold->written, &threshold_options, 1, STRINGS("slice"),
                           parser->place, parser->validation);
    bool is_typed = config_parse(&parser->config, threshold_options, threshold->written,
                                 parser->place, parser->validation);
    const char *name = config_get(&parser->config, &METRIC)->text;
    threshold->metric = name ? find_result(parser, name) : NOT_SET;
    threshold->class_name = config_get(&parser->config, &CLASS)->text;
    threshold->min_samples = config_number(&parser->config, &MIN_SAMPLES);
    threshold->min_pass_rate = config_number_or(&parser->config, &MIN_PASS_RATE, 1);
    const char *shown_name = config_get(&parser->config, &NAME)->text;
    if (shown_name) {
        request_check_name(shown_name, PLACE_KEY(parser->place, NAME.name), parser->validation);
    }
    parse_slice(parser);
    if (!is_typed || !parse_limit(parser)) {
        return;
    }
    parse_variant(parser);
    if (threshold->metric != NOT_SET) {
        const struct job_metric *spec = &parser->job->metrics[threshold->metric];
        check_limit_in_range(parser, spec);
        check_selectors(parser, spec);
        parse_confidence(parser, spec);
    }
}

static void link_to_results(struct job *job)
{
    for (size_t i = job->threshold_count; i-- > 0;) {
        struct job_metric *spec = &job->metrics[job->thresholds[i].metric];
        job->thresholds[i].next = spec->thresholds;
        spec->thresholds = &job->thresholds[i];
    }
}

void job_parse_thresholds(struct job *job, struct validation *validation)
{
    const json_t *list =
        request_section(job, "thresholds", JSON_ARRAY, JOB_THRESHOLD_LIMIT, validation);
    job->thresholds = request_alloc(validation, json_array_size(list), sizeof *job->thresholds);
    for (size_t i = 0; job->thresholds && i < json_array_size(list); i++) {
        struct threshold *threshold = &job->thresholds[job->threshold_count++];
        *threshold = (struct threshold){.written = json_array_get(list, i), .slice = NOT_SET};
        struct threshold_parser parser = {
            job, threshold, {0}, PLACE_INDEX(PLACE_KEY(NULL, "thresholds"), i), validation};
        parse_threshold(&parser);
    }
    if (job->thresholds && !validation->count) {
        link_to_results(job);
    }
}
