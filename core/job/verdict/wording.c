#include "core/job/verdict/wording.h"

#include <math.h>

#include "core/job/results/change.h"

static const struct limit_phrase {
    const char *key;
    const char *before;
    bool is_percent;
} LIMIT_PHRASES[] = {{"min", "at least ", false},
                     {"max", "at most ", false},
                     {"max_degradation_percent", "degradation at most ", true},
                     {"max_gap", "gap at most ", false},
                     {"max_regression", "regression at most ", false},
                     {"max_regression_percent", "regression at most ", true}};

static const struct condition_phrase {
    const char *key;
    const char *before;
    const char *after;
} CONDITION_PHRASES[] = {{"confidence", "confidence ", ""},
                         {"min_samples", "on at least ", " samples"},
                         {"min_pass_rate", "pass rate at least ", ""}};

static bool has_text(const json_t *object, const char *key, const char *text)
{
    return text_is(json_text(json_object_get(object, key)), text);
}

/* Starts the next item of a list that began at `start`. */
static void write_comma(struct buffer *out, size_t start)
{
    buffer_puts(out, out->size > start ? ", " : "");
}

/* A class or a group may be written as a number or a boolean. */
static void write_label(struct buffer *out, const json_t *label)
{
    if (json_is_string(label)) {
        buffer_puts(out, wording_group(json_string_value(label)));
    } else {
        json_write(out, label, 0);
    }
}

const char *wording_group(const char *name)
{
    return *name ? name : "(empty)";
}

void wording_unit(struct buffer *out, const char *unit)
{
    buffer_printf(out, "%s%s", !unit || strchr("%/", *unit) ? "" : " ", unit ? unit : "");
}

void wording_subject(struct buffer *out, const json_t *check)
{
    static const char *const keys[] = {"variant", "class", "group"};
    const size_t start = out->size;
    const char *metric = json_string_at(check, "metric");
    buffer_puts(out, metric ? metric : "");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *name = json_member(check, keys[i]);
        if (has_text(check, keys[i], "*")) {
            write_comma(out, start);
            buffer_printf(out, "every %s", keys[i]);
        } else if (name) {
            write_comma(out, start);
            buffer_printf(out, "%s ", keys[i]);
            write_label(out, name);
        }
    }
    const char *column;
    json_t *group;
    json_object_foreach (json_object_get(check, "slice"), column, group) {
        if (text_is(json_text(group), "*")) {
            buffer_printf(out, ", by %s", column);
        } else {
            buffer_printf(out, ", %s = ", column);
            write_label(out, group);
        }
    }
}

const char *wording_check_unit(const json_t *run, const json_t *check)
{
    for (size_t i = 0; i < COUNT_OF(LIMIT_PHRASES); i++) {
        if (LIMIT_PHRASES[i].is_percent && json_member(check, LIMIT_PHRASES[i].key)) {
            return "%";
        }
    }
    const char *key = json_string_at(check, "result");
    return key ? json_string_at(json_object_get(json_object_get(run, "results"), key), "unit")
               : NULL;
}

void wording_criterion(struct buffer *out, const json_t *run, const json_t *check)
{
    const size_t start = out->size;
    for (size_t i = 0; i < COUNT_OF(LIMIT_PHRASES); i++) {
        const json_t *limit = json_member(check, LIMIT_PHRASES[i].key);
        if (limit) {
            write_comma(out, start);
            buffer_puts(out, LIMIT_PHRASES[i].before);
            json_write(out, limit, 0);
            wording_unit(out, wording_check_unit(run, check));
        }
    }
    for (size_t i = 0; i < COUNT_OF(CONDITION_PHRASES); i++) {
        const json_t *condition = json_member(check, CONDITION_PHRASES[i].key);
        if (condition) {
            write_comma(out, start);
            buffer_puts(out, CONDITION_PHRASES[i].before);
            json_write(out, condition, 0);
            buffer_puts(out, CONDITION_PHRASES[i].after);
        }
    }
}

static void write_check_counts(struct buffer *out, const json_t *checks)
{
    const size_t count = json_array_size(checks);
    size_t passed = 0;
    size_t failed = 0;
    for (size_t i = 0; i < count; i++) {
        passed += has_text(json_array_get(checks, i), "verdict", "pass");
        failed += has_text(json_array_get(checks, i), "verdict", "fail");
    }
    const size_t undecided = count - passed - failed;
    const char *noun = count == 1 ? "check" : "checks";
    if (failed > 0) {
        buffer_printf(out, "%zu of %zu %s failed", failed, count, noun);
        if (undecided > 0) {
            buffer_printf(out, ", and %zu could not be judged", undecided);
        }
    } else if (undecided > 0) {
        buffer_printf(out, "%zu of %zu %s could not be judged", undecided, count, noun);
    } else {
        buffer_printf(out, "%zu of %zu %s passed", passed, count, noun);
    }
}

void wording_headline(struct buffer *out, const json_t *run)
{
    const json_t *checks = json_object_get(run, "checks");
    if (!has_text(run, "status", "completed")) {
        buffer_printf(out, "the job %s, so the model was not judged",
                      has_text(run, "status", "cancelled") ? "was cancelled" : "ended in an error");
    } else if (json_array_size(checks) == 0) {
        buffer_puts(out, "nothing was checked: the job has no thresholds");
    } else {
        write_check_counts(out, checks);
    }
}

/* Moves the buffer's text into the object. */
static bool set_words(json_t *object, const char *key, struct buffer *words)
{
    const struct text text = buffer_text(words);
    words->size = 0;
    return !words->failed && json_object_set_new(object, key, json_of_text(text)) == 0;
}

bool run_add_wording(struct arena *arena, json_t *run)
{
    struct buffer words = {.arena = arena};
    size_t index;
    json_t *check;
    json_array_foreach (json_object_get(run, "checks"), index, check) {
        wording_subject(&words, check);
        const bool has_subject = set_words(check, "subject", &words);
        wording_criterion(&words, run, check);
        if (!has_subject || !set_words(check, "criterion", &words)) {
            return false;
        }
    }
    wording_headline(&words, run);
    return set_words(run, "headline", &words);
}

size_t wording_check_limits(const json_t *check, double limits[2])
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(LIMIT_PHRASES) && count < 2; i++) {
        const json_t *limit = json_member(check, LIMIT_PHRASES[i].key);
        if (json_is_number(limit)) {
            limits[count++] = json_number_value(limit);
        }
    }
    return count;
}

struct number_text number_beside_limits(double value, const double *limits, size_t count)
{
    const struct number_text brief = number_brief(value);
    for (size_t i = 0; i < count; i++) {
        /* Numbers that are further apart never round to the same four digits. */
        const bool is_near = fabs(value - limits[i]) <= 2e-3 * fabs(value);
        if (is_near && !numbers_agree(value, limits[i]) &&
            strcmp(brief.text, number_brief(limits[i]).text) == 0) {
            return number_exact(value);
        }
    }
    return brief;
}
