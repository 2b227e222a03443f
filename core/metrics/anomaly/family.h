/* The anomaly family. */
#pragma once

#include "core/metrics/metric.h"

extern const struct family anomaly_family;
