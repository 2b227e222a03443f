#include "api/query.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/number.h"
#include "server/runtime/clock.h"

const char *query_text(const struct api_call *call, const char *name)
{
    const struct api_request *request = &call->request;
    for (size_t i = 0; i < request->parameter_count; i++) {
        if (text_is(request->parameters[i].name, name)) {
            return request->parameters[i].value.data;
        }
    }
    return NULL;
}

static bool expected(struct api_call *call, const char *name, const char *what)
{
    return REFUSE(call, PROBLEM_PARAMETER, "%s: expected %s, not \"%.100s\"", name, what,
                  query_text(call, name));
}

bool query_integer(struct api_call *call, const char *name, int64_t least, const char *what,
                   int64_t *value)
{
    const char *text = query_text(call, name);
    if (!text) {
        return true;
    }
    char *end;
    *value = strtoll(text, &end, 10);
    return (end != text && !*end && *value >= least) || expected(call, name, what);
}

/* A bare name means true. Python writes True, and a shell script 1. */
bool query_flag(struct api_call *call, const char *name, bool *value)
{
    const char *given = query_text(call, name);
    if (!given) {
        return true;
    }
    const struct text text = text_of(given);
    *value = text.size == 0 || text_equal_any_case(text, TEXT("true")) || text_is(text, "1");
    return *value || text_equal_any_case(text, TEXT("false")) || text_is(text, "0") ||
           expected(call, name, "true or false");
}

/* The + of an offset arrives as a space unless it was escaped. */
static bool parse_time(const char *text, int64_t *timestamp)
{
    char mended[64];
    const char *space = strrchr(text, ' ');
    return timestamp_parse(text_of(text), timestamp) ||
           (space &&
            snprintf(mended, sizeof mended, "%.*s+%s", (int)(space - text), text, space + 1) <
                (int)sizeof mended &&
            timestamp_parse(text_of(mended), timestamp));
}

/* A smaller number, such as 2025 or 20250501, was more likely meant as a date. */
static bool parse_epoch(const char *text, int64_t *timestamp)
{
    double number;
    return number_parse(text, strlen(text), &number) && (number == 0 || number >= 1e9) &&
           timestamp_of_epoch(number, number, timestamp);
}

bool query_time(struct api_call *call, const char *name, int64_t *timestamp)
{
    const char *text = query_text(call, name);
    return !text || parse_time(text, timestamp) || parse_epoch(text, timestamp) ||
           expected(call, name, "a date, a time such as 2025-05-01T09:00:00Z, or Unix time");
}

bool query_period(struct api_call *call, int64_t *since, int64_t *until)
{
    const bool ok = query_time(call, "since", since) && query_time(call, "until", until);
    *until = query_text(call, "until") && *until < 1 ? 1 : *until;
    return ok;
}

static bool find_choice(struct api_call *call, const char *name, const char *const *choices,
                        struct text word, unsigned *index)
{
    for (*index = 0; choices[*index]; ++*index) {
        if (text_is(word, choices[*index])) {
            return true;
        }
    }
    struct buffer list = {.arena = call->arena};
    for (size_t i = 0; choices[i]; i++) {
        buffer_printf(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    return REFUSE(call, PROBLEM_PARAMETER, "%s: expected %s, not \"%.*s\"", name,
                  buffer_text(&list).data, TEXT_ARGS(word));
}

bool query_choice(struct api_call *call, const char *name, const char *const *choices,
                  const char **choice)
{
    const char *text = query_text(call, name);
    unsigned index;
    *choice = text ? text : *choice;
    return !text || find_choice(call, name, choices, text_of(text), &index);
}

static bool add_choices(struct api_call *call, const char *name, const char *const *choices,
                        const char *words, unsigned *bits)
{
    for (const char *word = words; word;) {
        const char *end = strchrnul(word, ',');
        unsigned index;
        if (!find_choice(call, name, choices, text_trim(text_between(word, end)), &index)) {
            return false;
        }
        *bits |= 1U << index;
        word = *end ? end + 1 : NULL;
    }
    return true;
}

bool query_choices(struct api_call *call, const char *name, const char *const *choices,
                   unsigned *bits)
{
    const struct api_request *request = &call->request;
    for (size_t i = 0; i < request->parameter_count; i++) {
        const struct query_parameter *parameter = &request->parameters[i];
        if (text_is(parameter->name, name) &&
            !add_choices(call, name, choices, parameter->value.data, bits)) {
            return false;
        }
    }
    return true;
}

/* A preference that cannot be read is ignored (RFC 7240). */
static double preferred_wait(const char *header)
{
    for (const char *item = header; item; item = strpbrk(item, ",;")) {
        item += strspn(item, ",; \t");
        if (strncasecmp(item, "wait", strlen("wait")) == 0) {
            const char *digits = item + strlen("wait");
            digits += strspn(digits, " =\"");
            double seconds;
            return number_scan(digits, strchr(digits, '\0'), '.', &seconds) && seconds > 0 ? seconds
                                                                                           : 0;
        }
    }
    return 0;
}

bool query_wait(struct api_call *call)
{
    const char *text = query_text(call, "wait");
    double seconds = preferred_wait(call->request.preferences);
    int64_t duration;
    if (text && duration_parse(text_of(text), &duration)) {
        seconds = (double)duration / MICROSECONDS_PER_SECOND;
    } else if (text && !(number_parse(text, strlen(text), &seconds) && seconds >= 0)) {
        return expected(call, "wait", "a number of seconds");
    }
    if (seconds > 0) {
        call->wait_until = clock_steady() + clock_duration(fmin(seconds, WAIT_SECONDS_LIMIT));
    }
    return true;
}

bool query_wait_for_change(struct api_call *call, const char *job_id, enum step_thread thread,
                           api_handler step)
{
    if (call->wait_until == 0 || clock_steady() >= call->wait_until) {
        return false;
    }
    call->next = (struct next_step){step, thread, .awaits_change = true, .awaited_job = job_id};
    return true;
}

bool query_check_name(struct api_call *call, const char *what, const char *name)
{
    const size_t length = strlen(name);
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
        return REFUSE(call, PROBLEM_PARAMETER, "%s cannot be \"%s\", which no URL can hold", what,
                      name);
    }
    bool ok = length > 0 && length <= NAME_BYTE_LIMIT;
    for (size_t i = 0; i < length; i++) {
        ok = ok && (unsigned char)name[i] >= ' ' && name[i] != 0x7F;
    }
    return ok || REFUSE(call, PROBLEM_PARAMETER,
                        "%s must be 1 to %d bytes long, with no control characters", what,
                        NAME_BYTE_LIMIT);
}
