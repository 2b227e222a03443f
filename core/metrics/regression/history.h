/* The error of the seasonal naive forecast on each series' history, by which MASE and RMSSE are
 * scaled. */
#pragma once

#include "core/metrics/regression/errors.h"

extern const struct role role_history_label;
extern const struct role role_history_series;
extern const struct role role_history_timestamp;

/* Requires the history's labels, with any series and timestamps, and the table's own series. */
bool history_plan(struct column_plan *plan, struct error *error);

/* The mean absolute or squared error of repeating the label from `season` rows earlier. There is
 * one for each code of the table's series column, or one in all without that column. It is NaN for
 * a series whose history is too short. */
bool history_get_scales(const struct scope *scope, uint32_t season, enum error_form form,
                        const double **scales, struct error *error);
