/* Reads a request's query parameters. A function that returns false has replied with the reason.
 * An output keeps its value when its parameter is absent. */
#pragma once

#include "api/reply.h"

enum {
    NAME_BYTE_LIMIT = 200,
    WAIT_SECONDS_LIMIT = 600
};

/* NULL if absent. */
const char *query_text(const struct api_call *call, const char *name);

/* `what` says what is expected. A number too large to hold is read as the largest. */
bool query_integer(struct api_call *call, const char *name, int64_t least, const char *what,
                   int64_t *value);

bool query_flag(struct api_call *call, const char *name, bool *value);

/* ISO 8601, or Unix time in seconds or a finer unit. */
bool query_time(struct api_call *call, const char *name, int64_t *timestamp);

/* Reads ?since= and ?until=. `until` is 0 only if it is absent. */
bool query_period(struct api_call *call, int64_t *since, int64_t *until);

/* `choices` ends with NULL. */
bool query_choice(struct api_call *call, const char *name, const char *const *choices,
                  const char **choice);

/* Several choices, with commas between or the parameter repeated, as a bit for each. */
bool query_choices(struct api_call *call, const char *name, const char *const *choices,
                   unsigned *bits);

/* Sets `wait_until` from ?wait= or from Prefer: wait=. A longer wait than the limit is cut. */
bool query_wait(struct api_call *call);

/* Asks for `step` to be run again when the job ends, or with NULL when any job changes.
 * False, with no reply,
 * once the wait is over. */
bool query_wait_for_change(struct api_call *call, const char *job_id, enum step_thread thread,
                           api_handler step);

/* A name that a user gives to something. `what` is such as "an alias". */
bool query_check_name(struct api_call *call, const char *what, const char *name);
