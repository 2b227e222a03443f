/* The operational family, and the roles that only it reads. */
#pragma once

#include "core/metrics/metric.h"

extern const struct role role_latency;
extern const struct role role_cost;
extern const struct role role_count;
extern const struct role role_status;
extern const struct role role_start;
extern const struct role role_end;

extern const struct family operational_family;
