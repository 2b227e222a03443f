#include "server/reports/run_text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/intern.h"
#include "core/base/visible.h"
#include "core/job/verdict/wording.h"

enum {
    LINE_LIMIT = 1000
};

struct run_text_builder {
    struct arena *arena;
    struct run_text *shown;
    bool detailed;
    size_t row_capacity;
    const json_t *run;
    struct buffer words;  /* reused for each piece of wording */
    struct intern warned; /* each warning's message */

    /* Of the result whose rows are being added. */
    const char *unit;
    double *limits;
    size_t limit_count;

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

/* What was written to the builder's `words`, which is left empty. */
static const char *take_words(struct run_text_builder *builder)
{
    const char *text = line(builder, "%.*s", TEXT_ARGS(buffer_text(&builder->words)));
    builder->failed |= builder->words.failed;
    builder->words.size = 0;
    return text;
}

static const char *number_or_na(struct run_text_builder *builder, const json_t *value,
                                const char *unit, const double *limits, size_t limit_count)
{
    if (!json_is_number(value)) {
        return "na";
    }
    buffer_puts(&builder->words,
                number_beside_limits(json_number_value(value), limits, limit_count).text);
    wording_unit(&builder->words, unit);
    return take_words(builder);
}

/* `label` and then the warnings' codes, or "" if there are none. An item is a code or a warning. */
static const char *list_codes(struct run_text_builder *builder, const char *label,
                              const json_t *warnings)
{
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *item = json_array_get(warnings, i);
        buffer_printf(&builder->words, "%s%s", i == 0 ? label : ", ",
                      json_is_string(item) ? json_string_value(item)
                                           : field(builder, item, "code"));
    }
    return take_words(builder);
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

static const char *subject_of(struct run_text_builder *builder, const json_t *check)
{
    wording_subject(&builder->words, check);
    return take_words(builder);
}

/* The "observed" of a check, or of one of its parts. */
static const char *observed_of(struct run_text_builder *builder, const json_t *check,
                               const json_t *part)
{
    double limits[2];
    const size_t count = wording_check_limits(check, limits);
    return number_or_na(builder, json_object_get(part, "observed"),
                        wording_check_unit(builder->run, check), limits, count);
}

static void list_parts(struct run_text_builder *builder, const json_t *check,
                       struct line_list *lines)
{
    const json_t *parts = json_object_get(check, "parts");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        enum shown_verdict verdict = verdict_of(builder, part);
        if (verdict == SHOWN_PASS) {
            continue;
        }
        const char *finding = verdict == SHOWN_NA ? field(builder, part, "reason")
                                                  : joined(builder, subject_of(builder, part), ": ",
                                                           observed_of(builder, check, part));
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
    wording_criterion(&builder->words, builder->run, check);
    const char *criterion = take_words(builder);
    const char *name = field(builder, check, "name");
    out->verdict = verdict_of(builder, check);
    out->title =
        joined(builder, name, ": ", joined(builder, subject_of(builder, check), ": ", criterion));
    out->observed = observed_of(builder, check, check);
    out->reason = line(builder, "%s", field(builder, check, "reason"));
    out->named_reason = joined(builder, name, ": ", out->reason);
    const char *blocked =
        list_codes(builder, "warnings that made it na: ", json_object_get(check, "warnings"));
    if (*blocked) {
        add_line(builder, &out->notes, blocked);
    }
    list_parts(builder, check, &out->parts);
    out->omitted_parts = (size_t)json_integer_value(json_object_get(check, "omitted"));
}

static void add_waivers(struct run_text_builder *builder, const json_t *waivers)
{
    for (size_t i = 0; i < json_array_size(waivers); i++) {
        const json_t *waiver = json_array_get(waivers, i);
        const size_t check = (size_t)json_integer_value(json_object_get(waiver, "check"));
        if (check < builder->shown->check_count) {
            add_line(builder, &builder->shown->checks[check].notes,
                     line(builder, "%s on %.10s: %s",
                          joined(builder, "waived", " by ", field(builder, waiver, "actor")),
                          field(builder, waiver, "at"), field(builder, waiver, "reason")));
        }
    }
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
        .value = number_or_na(builder, json_object_get(entry, value_key), builder->unit,
                              builder->limits, builder->limit_count),
        .samples = json_is_number(samples) ? number_or_na(builder, samples, NULL, NULL, 0) : "",
        .note = joined(builder, remark, "; ", reason_of(builder, label, entry))};
}

static void add_members(struct run_text_builder *builder, const char *kind, json_t *members)
{
    const char *name;
    json_t *member;
    json_object_foreach (members, name, member) {
        add_row(builder, true, line(builder, "%s%s", kind, wording_group(name)), member, "value",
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
                groups_differ ? line(builder, "worst: %s", wording_group(worst)) : "");
        if (builder->detailed) {
            add_members(builder, line(builder, "%s = ", column), json_object_get(slice, "groups"));
        }
    }
}

static void collect_limits(struct run_text_builder *builder, const char *key)
{
    const json_t *checks = json_object_get(builder->run, "checks");
    builder->limit_count = 0;
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        if (strcmp(field(builder, check, "result"), key) == 0) {
            builder->limit_count +=
                wording_check_limits(check, builder->limits + builder->limit_count);
        }
    }
}

static void add_result(struct run_text_builder *builder, const char *key, const json_t *result)
{
    builder->unit = json_string_at(result, "unit");
    collect_limits(builder, key);
    builder->shown->omitted_rows += (size_t)json_integer_value(json_object_get(result, "omitted"));
    const json_t *comparison = json_object_get(result, "comparison");
    const char *moved =
        change(builder, json_object_get(comparison, "regression_percent"), "the earlier run");
    /* Runs from before warnings could block a check have a "doubt" instead. */
    const char *warned =
        joined(builder, field(builder, result, "doubt"), "",
               list_codes(builder, "warning ", json_object_get(result, "warnings")));
    add_row(builder, false, key, result, "value", joined(builder, moved, "; ", warned));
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
        const json_t *warning = json_array_get(warnings, i);
        const char *message = line(builder, "%s", field(builder, warning, "message"));
        const char *effect = field(builder, warning, "effect");
        const bool is_note = !*effect || strcmp(effect, "note") == 0;
        add_line(builder, &builder->shown->warnings,
                 is_note ? message
                         : line(builder, "%s (%s): %s", field(builder, warning, "code"),
                                strcmp(effect, "accepted") == 0 ? "accepted" : "blocks a pass",
                                message));
        builder->failed |= intern_add(&builder->warned, text_of(message)) == INTERN_NONE;
    }
}

static const char *describe_terms(struct run_text_builder *builder, const json_t *run)
{
    const json_t *policy = json_object_get(run, "policy");
    const char *submitter = field(builder, run, "submitted_by");
    const char *terms = "";
    if (json_is_object(policy)) {
        terms = joined(builder, line(builder, "policy %s", field(builder, policy, "name")),
                       " version ", field(builder, policy, "version"));
    }
    if (*submitter) {
        terms = joined(builder, terms, "; ", line(builder, "submitted by %s", submitter));
    }
    return joined(builder, terms, "; ",
                  list_codes(builder, "accepted warnings: ", json_object_get(run, "accept")));
}

/* A detail may start with its key, which the pointer before it has just given. */
static const char *without_key(const char *detail, const char *pointer)
{
    const char *slash = strrchr(pointer, '/');
    const char *key = slash ? slash + 1 : "";
    const size_t length = strlen(key);
    const bool repeats =
        strncmp(detail, key, length) == 0 && strncmp(detail + length, ": ", 2) == 0;
    return repeats ? detail + length + 2 : detail;
}

static const char *describe_problem(struct run_text_builder *builder, const json_t *run)
{
    const json_t *problem = json_object_get(run, "error");
    const json_t *validation = json_object_get(problem, "errors");
    for (size_t i = 0; i < json_array_size(validation); i++) {
        const json_t *invalid = json_array_get(validation, i);
        const char *pointer = field(builder, invalid, "pointer");
        add_line(builder, &builder->shown->validation,
                 joined(builder, pointer, ": ",
                        without_key(field(builder, invalid, "detail"), pointer)));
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
    struct run_text_builder *builder = &(struct run_text_builder){.arena = arena,
                                                                  .shown = shown,
                                                                  .detailed = detailed,
                                                                  .run = run,
                                                                  .words = {.arena = arena},
                                                                  .warned = {.arena = arena}};
    *shown = (struct run_text){0};
    builder->limits = ARENA_NEW(arena, double, 2 * json_array_size(json_object_get(run, "checks")));
    if (!builder->limits) {
        return false;
    }
    shown->completed = strcmp(field(builder, run, "status"), "completed") == 0;
    shown->verdict = shown->completed ? verdict_of(builder, run) : SHOWN_NA;
    shown->id = line(builder, "%s", field(builder, run, "id"));
    shown->model = line(builder, "%s", field(builder, run, "model"));
    const char *version =
        joined(builder, shown->model, " version ", field(builder, run, "model_version"));
    shown->subject = joined(builder, version, ", ", describe_scope(builder, run));
    add_checks(builder, json_object_get(run, "checks"));
    add_waivers(builder, json_object_get(run, "waivers"));
    shown->terms = describe_terms(builder, run);
    wording_headline(&builder->words, run);
    const char *headline = take_words(builder);
    shown->headline = shown->completed ? headline : describe_problem(builder, run);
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
