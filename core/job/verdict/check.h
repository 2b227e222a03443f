/* Combines the verdicts of a check's parts, and writes the check as JSON. */
#pragma once

#include "core/job/verdict/check_part.h"

/* All parts are judged, but at most `part_limit` are listed. `*json` is the caller's. */
bool check_judge(const struct check *check, size_t part_limit, json_t **json, enum verdict *verdict,
                 struct error *error);
