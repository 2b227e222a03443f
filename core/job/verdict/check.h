/* A threshold becomes a check: a part for each variant, group and class that it takes in. */
#pragma once

#include "core/job/verdict/part.h"

/* `*check` is the caller's. */
bool check_judge(const struct judging *judging, json_t **check, enum verdict *verdict,
                 struct error *error);
