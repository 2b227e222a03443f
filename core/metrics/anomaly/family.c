#include "core/metrics/anomaly/family.h"

#include "core/metrics/classification/task.h"

const struct family anomaly_family = {
    .name = "anomaly",
    .display_name = "Anomaly detection",
    .keywords = STRINGS("outlier detection", "time series", "fault detection"),
    .data = DATA_TABLE,
    .reference = "prts for range metrics (Tatbul et al., 2018); TSB-AD for VUS-PR and point "
                 "adjustment",
    .schema = "table_v1",
    .task_type = "anomaly_detection",
    .required_columns = STRINGS("label", "score or prediction"),
    .roles = ROLES(TASK_ROLES, &role_timestamp, &role_series),
    .no_sample = "a sample of rows would break up the events of a series",
    .no_interval = "the rows of a series are not independent, so no honest interval exists",
};
