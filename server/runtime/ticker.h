/* A thread that calls a function again and again, with a pause between the calls. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

struct ticker;

/* The first call is at once. NULL on failure. */
struct ticker *ticker_start(int64_t pause, void (*tick)(void *data), void *data,
                            struct error *error);

/* Waits for a call in progress. Accepts NULL. */
void ticker_stop(struct ticker *ticker);
