/* The words for a check and for a verdict, which the page and every report show. They are made from
 * the run's JSON, so that a run stored without them can be given the same words. */
#pragma once

#include "core/base/json.h"
#include "core/base/number.h"

/* Gives the run a "headline", and each check a "subject" and a "criterion". False when memory is
 * short. */
bool run_add_wording(struct arena *arena, json_t *run);

/* "1 of 3 checks failed" */
void wording_headline(struct buffer *out, const json_t *run);

/* What a check or one of its parts is about: "map, every variant, class helmet". */
void wording_subject(struct buffer *out, const json_t *check);

/* "degradation at most 20%, confidence 0.95" */
void wording_criterion(struct buffer *out, const json_t *run, const json_t *check);

/* The unit of a check's limits and of its "observed", or NULL. */
const char *wording_check_unit(const json_t *run, const json_t *check);

/* Writes a unit (or NULL) as it follows a number: " ms", "%" or "/s". */
void wording_unit(struct buffer *out, const char *unit);

/* Empty cells form a group too, which is shown as "(empty)". */
const char *wording_group(const char *name);

/* Stores the numbers that a check's "observed" is held against, and returns how many. */
size_t wording_check_limits(const json_t *check, double limits[2]);

/* Brief, unless rounding would make the value look equal to a limit that it differs from. */
struct number_text number_beside_limits(double value, const double *limits, size_t count);
