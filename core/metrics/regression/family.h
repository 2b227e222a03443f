/* The regression family, and the roles that only it reads. */
#pragma once

#include "core/metrics/metric.h"

extern const struct role role_mean;
extern const struct role role_std;
extern const struct role role_quantiles;
extern const struct role role_members;

extern const struct family regression_family;
