#include "server/reports/run_text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/intern.h"
#include "core/base/number.h"
#include "core/base/visible.h"

enum {
    LINE_LIMIT = 1000
};

struct run_text_builder {
    struct arena *arena;
    struct run_text *shown;
    bool detailed;
    size_t row_capacity;
    const json_t *results;
    const char *unit;     /* of the result whose rows are being added */
    struct intern warned; /* each warning's message */
    bool failed;
};

static const char *line(struct run_text_builder *builder, const char *format, ...) PRINTF_LIKE(2);
static const char *line(struct run_text_builder *builder, const char *format, ...)
{
    char text[LINE_LIMIT + 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *visible = visible_string(builder->arena, text, LINE_LIMIT);
    builder->failed |= !visible;
    return visible ? visible : "";
}

static void add_line(struct run_text_builder *builder, struct line_list *lines, const char *text)
{
    if (ARRAY_RESERVE(builder->arena, lines->items, lines->capacity, lines->count + 1)) {
        lines->items[lines->count++] = text;
    } else {
        builder->failed = true;
    }
}

/* A string as it is, any other value as JSON, and "" for none. */
static const char *field(struct run_text_builder *builder, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value) || json_is_string(value)) {
        return json_is_string(value) ? json_string_value(value) : "";
    }
    struct buffer text = {.arena = builder->arena};
    json_write(&text, value, 0);
    builder->failed |= text.failed;
    return buffer_text(&text).data;
}

static const char *joined(struct run_text_builder *builder, const char *a, const char *between,
                          const char *b)
{
    return line(builder, "%s%s%s", a, *a && *b ? between : "", b);
}

static const char *number_or_na(struct run_text_builder *builder, const json_t *value,
                                const char *unit)
{
    return json_is_number(value)
               ? line(builder, "%s%s", number_brief(json_number_value(value)).text, unit)
               : "na";
}

/* The unit as it is written after a number: " ms", "%", "/s" or "". */
static const char *unit_of(struct run_text_builder *builder, const json_t *result)
{
    const char *unit = field(builder, result, "unit");
    return strchr("%/", *unit) ? unit : line(builder, " %s", unit);
}

/* Whatever is not plainly a pass or a fail is na. */
static enum shown_verdict verdict_of(struct run_text_builder *builder, const json_t *object)
{
    struct text verdict = text_of(field(builder, object, "verdict"));
    if (text_is(verdict, "pass")) {
        return SHOWN_PASS;
    }
    return text_is(verdict, "fail") ? SHOWN_FAIL : SHOWN_NA;
}

/* Empty cells form a group too. */
static const char *group_name(const char *name)
{
    return *name ? name : "(empty)";
}

/* `title`, then the variant, class and slice that a check or its part narrows to. */
static const char *narrowed(struct run_text_builder *builder, const char *title,
                            const json_t *check)
{
    static const char *const keys[] = {"variant", "class", "group"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *given = json_object_get(check, keys[i]);
        if (given && !json_is_null(given)) {
            const char *name = field(builder, check, keys[i]);
            title =
                joined(builder, title, ", ",
                       strcmp(name, "*") == 0 ? line(builder, "every %s", keys[i])
                                              : line(builder, "%s %s", keys[i], group_name(name)));
        }
    }
    json_t *slice = json_object_get(check, "slice");
    const char *column;
    json_t *group;
    json_object_foreach (slice, column, group) {
        const char *name = field(builder, slice, column);
        title = strcmp(name, "*") == 0
                    ? line(builder, "%s, by %s", title, column)
                    : line(builder, "%s, %s = %s", title, column, group_name(name));
    }
    return title;
}

static void list_parts(struct run_text_builder *builder, const json_t *parts, const char *unit,
                       struct line_list *lines)
{
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        enum shown_verdict verdict = verdict_of(builder, part);
        if (verdict == SHOWN_PASS) {
            continue;
        }
        const char *finding =
            verdict == SHOWN_NA
                ? field(builder, part, "reason")
                : joined(builder, narrowed(builder, "", part), ": ",
                         number_or_na(builder, json_object_get(part, "observed"), unit));
        add_line(builder, lines, line(builder, "%s %s", shown_verdict_word(verdict), finding));
    }
    /* The check's own reason already describes its worst part. */
    if (lines->count == 1) {
        lines->count = 0;
    }
}

static void describe_check(struct run_text_builder *builder, const json_t *check,
                           struct check_text *out)
{
    static const struct {
        const char *key, *before;
        const char *after; /* NULL for the result's unit */
    } limits[] = {{"min", "at least ", NULL},
                  {"max", "at most ", NULL},
                  {"max_degradation_percent", "degradation at most ", "%"},
                  {"max_gap", "gap at most ", NULL},
                  {"max_regression", "regression at most ", NULL},
                  {"max_regression_percent", "regression at most ", "%"},
                  {"confidence", "confidence ", ""},
                  {"min_samples", "on at least ", " samples"}};
    const char *criterion = "";
    const char *unit =
        unit_of(builder, json_object_get(builder->results, field(builder, check, "result")));
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const char *limit = field(builder, check, limits[i].key);
        if (*limit) {
            const char *after = limits[i].after ? limits[i].after : unit;
            criterion = joined(builder, criterion, ", ",
                               line(builder, "%s%s%s", limits[i].before, limit, after));
            unit = *after == '%' ? "%" : unit;
        }
    }
    const char *subject = narrowed(builder, field(builder, check, "metric"), check);
    out->verdict = verdict_of(builder, check);
    out->title = joined(builder, subject, ": ", criterion);
    out->observed = number_or_na(builder, json_object_get(check, "observed"), unit);
    out->reason = line(builder, "%s", field(builder, check, "reason"));
    list_parts(builder, json_object_get(check, "parts"), unit, &out->parts);
    out->omitted_parts = (size_t)json_integer_value(json_object_get(check, "omitted"));
}

static void add_checks(struct run_text_builder *builder, const json_t *checks)
{
    struct run_text *shown = builder->shown;
    shown->checks = ARENA_NEW(builder->arena, struct check_text, json_array_size(checks));
    builder->failed |= !shown->checks;
    for (size_t i = 0; shown->checks && i < json_array_size(checks); i++) {
        describe_check(builder, json_array_get(checks, i), &shown->checks[i]);
        shown->counts[shown->checks[i].verdict]++;
        shown->check_count++;
    }
}

/* `worse` is a percentage that is positive when the value got worse. */
static const char *change(struct run_text_builder *builder, const json_t *worse, const char *than)
{
    double percent = json_number_value(worse);
    if (!json_is_number(worse)) {
        return "";
    }
    if (percent == 0) {
        return line(builder, "same as %s", than);
    }
    return line(builder, "%s%% %s than %s", number_brief(fabs(percent)).text,
                percent > 0 ? "worse" : "better", than);
}

/* Why a variant cannot be read is said once, as a warning, and not under every metric. */
static const char *reason_of(struct run_text_builder *builder, const char *label,
                             const json_t *entry)
{
    const char *reason = field(builder, entry, "reason");
    if (!*reason) {
        return reason;
    }
    struct text warning = text_of(line(builder, "variant %s: %s", label, reason));
    return intern_find(&builder->warned, warning) == INTERN_NONE ? reason : "see the warning";
}

static void add_row(struct run_text_builder *builder, bool is_part, const char *label,
                    const json_t *entry, const char *value_key, const char *remark)
{
    struct run_text *shown = builder->shown;
    if (!ARRAY_RESERVE(builder->arena, shown->rows, builder->row_capacity, shown->row_count + 1)) {
        builder->failed = true;
        return;
    }
    const json_t *samples = json_object_get(entry, "samples");
    shown->rows[shown->row_count++] = (struct value_row){
        .is_part = is_part,
        .label = line(builder, "%s", label),
        .value = number_or_na(builder, json_object_get(entry, value_key), builder->unit),
        .samples = json_is_number(samples) ? number_or_na(builder, samples, "") : "",
        .note = joined(builder, remark, "; ", reason_of(builder, label, entry))};
}

static void add_members(struct run_text_builder *builder, const char *kind, json_t *members)
{
    const char *name;
    json_t *member;
    json_object_foreach (members, name, member) {
        add_row(builder, true, line(builder, "%s%s", kind, group_name(name)), member, "value",
                change(builder, json_object_get(member, "degradation_percent"), "clean"));
    }
}

static void add_slices(struct run_text_builder *builder, json_t *slices)
{
    const char *column;
    json_t *slice;
    json_object_foreach (slices, column, slice) {
        const char *worst = field(builder, slice, "worst");
        bool groups_differ = json_number_value(json_object_get(slice, "gap")) > 0;
        add_row(builder, true, line(builder, "gap by %s", column), slice, "gap",
                groups_differ ? line(builder, "worst: %s", group_name(worst)) : "");
        if (builder->detailed) {
            add_members(builder, line(builder, "%s = ", column), json_object_get(slice, "groups"));
        }
    }
}

static void add_result(struct run_text_builder *builder, const char *key, const json_t *result)
{
    builder->unit = unit_of(builder, result);
    builder->shown->omitted_rows += (size_t)json_integer_value(json_object_get(result, "omitted"));
    const json_t *comparison = json_object_get(result, "comparison");
    const char *moved =
        change(builder, json_object_get(comparison, "regression_percent"), "the earlier run");
    add_row(builder, false, key, result, "value",
            joined(builder, moved, "; ", field(builder, result, "doubt")));
    if (json_is_object(comparison)) {
        add_row(builder, true, "earlier run", comparison, "value", "");
    }
    add_members(builder, "", json_object_get(result, "variants"));
    add_slices(builder, json_object_get(result, "slices"));
    if (builder->detailed) {
        add_members(builder, "class ", json_object_get(result, "classes"));
    }
}

static void add_warnings(struct run_text_builder *builder, const json_t *warnings)
{
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *message =
            line(builder, "%s", field(builder, json_array_get(warnings, i), "message"));
        add_line(builder, &builder->shown->warnings, message);
        builder->failed |= intern_add(&builder->warned, text_of(message)) == INTERN_NONE;
    }
}

static const char *describe_verdict(struct run_text_builder *builder)
{
    const struct run_text *shown = builder->shown;
    const size_t *counts = shown->counts;
    if (shown->check_count == 0) {
        return "nothing was checked: the job has no thresholds";
    }
    static const char *const outcomes[] = {
        [SHOWN_FAIL] = "failed", [SHOWN_NA] = "could not be judged", [SHOWN_PASS] = "passed"};
    size_t worst = SHOWN_FAIL;
    while (worst < SHOWN_PASS && counts[worst] == 0) {
        worst++;
    }
    const char *text = line(builder, "%zu of %zu check%s %s", counts[worst], shown->check_count,
                            shown->check_count == 1 ? "" : "s", outcomes[worst]);
    return worst == SHOWN_FAIL && counts[SHOWN_NA] > 0
               ? line(builder, "%s, and %zu %s", text, counts[SHOWN_NA], outcomes[SHOWN_NA])
               : text;
}

static const char *describe_problem(struct run_text_builder *builder, const json_t *run)
{
    const json_t *problem = json_object_get(run, "error");
    const json_t *validation = json_object_get(problem, "errors");
    for (size_t i = 0; i < json_array_size(validation); i++) {
        const json_t *invalid = json_array_get(validation, i);
        add_line(builder, &builder->shown->validation,
                 joined(builder, field(builder, invalid, "pointer"), ": ",
                        field(builder, invalid, "detail")));
    }
    const char *text =
        field(builder, problem, json_array_size(validation) > 0 ? "title" : "detail");
    return *text ? line(builder, "%s", text)
                 : line(builder, "the job is %s", field(builder, run, "status"));
}

/* "40 images", "1 image", "1 trajectory" */
static const char *counted(struct run_text_builder *builder, const char *count, const char *plural)
{
    struct text name = text_of(plural);
    if (strcmp(count, "1") != 0 || !text_ends_with_any_case(name, "s")) {
        return joined(builder, count, " ", plural);
    }
    bool ends_in_y = text_ends_with_any_case(name, "ies");
    return line(builder, "1 %.*s%s", (int)name.size - (ends_in_y ? 3 : 1), plural,
                ends_in_y ? "y" : "");
}

static const char *describe_scope(struct run_text_builder *builder, const json_t *run)
{
    const json_t *dataset = json_object_get(json_object_get(run, "datasets"), "main");
    const json_t *sample = json_object_get(run, "sample");
    const char *units =
        counted(builder, field(builder, dataset, "count"), field(builder, dataset, "units"));
    return json_is_object(sample)
               ? line(builder, "%s sampled from %s with seed %s", units,
                      field(builder, sample, "of"), field(builder, sample, "seed"))
               : units;
}

bool run_text_build(struct arena *arena, const json_t *run, bool detailed, struct run_text *shown)
{
    struct run_text_builder *builder =
        &(struct run_text_builder){.arena = arena,
                                   .shown = shown,
                                   .detailed = detailed,
                                   .results = json_object_get(run, "results"),
                                   .warned = {.arena = arena}};
    *shown = (struct run_text){0};
    shown->completed = strcmp(field(builder, run, "status"), "completed") == 0;
    shown->verdict = shown->completed ? verdict_of(builder, run) : SHOWN_NA;
    shown->id = line(builder, "%s", field(builder, run, "id"));
    shown->model = line(builder, "%s", field(builder, run, "model"));
    const char *version =
        joined(builder, shown->model, " version ", field(builder, run, "model_version"));
    shown->subject = joined(builder, version, ", ", describe_scope(builder, run));
    add_checks(builder, json_object_get(run, "checks"));
    shown->headline = shown->completed ? describe_verdict(builder) : describe_problem(builder, run);
    add_warnings(builder, json_object_get(run, "warnings"));
    const char *key;
    json_t *result;
    json_object_foreach (json_object_get(run, "results"), key, result) {
        add_result(builder, key, result);
    }
    return !builder->failed;
}

const char *shown_verdict_word(enum shown_verdict verdict)
{
    static const char *const words[] = {
        [SHOWN_FAIL] = "FAIL", [SHOWN_NA] = "NA", [SHOWN_PASS] = "PASS"};
    return words[verdict];
}

const char *run_text_verdict_word(const struct run_text *shown)
{
    return shown->completed ? shown_verdict_word(shown->verdict) : "ERROR";
}
