/* Warnings about a job that is valid but may not gate what its author meant it to. */
#pragma once

#include "core/job/request/job_parts.h"

void advice_give(const struct work *work, const struct job *job);
