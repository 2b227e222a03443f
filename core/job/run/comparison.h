/* A result's `comparison`: the change from the run to compare to, and the classes and groups that
 * moved most. */
#pragma once

#include "core/job/verdict/champion.h"

json_t *comparison_to_json(const struct evaluation *evaluation, const struct result *result,
                           struct counterpart counterpart);
