/* Lists the parts of a check, and gives each its verdict. */
#pragma once

#include "core/job/verdict/check_part.h"

/* False only when memory is short. */
typedef bool (*part_visitor)(void *data, const struct check_part *part);

/* Visits the parts on one variant, or with NULL on the clean input. There is at least one: where
 * the data lacks the class or group, an na part says so. Their texts are in the check's arena. */
bool judge_parts(const struct check *check, const struct job_variant *variant, part_visitor visit,
                 void *data, struct error *error);

/* The dataset's own name for the threshold's class. */
struct text check_class_name(const struct check *check);
