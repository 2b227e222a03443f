/* The anomaly family, and the roles that only it reads. */
#pragma once

#include "core/metrics/metric.h"

extern const struct role role_series;
extern const struct family anomaly_family;
