/* The time, in microseconds. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "core/base/timestamp.h"

/* Since 1970. The system's clock can be set, so this is for records and never for deadlines. */
int64_t clock_now(void);

/* For deadlines and durations. */
int64_t clock_steady(void);

/* Any clock, such as a thread's CPU time. */
int64_t clock_read(clockid_t clock);

void clock_sleep(int64_t duration);

/* Waits on `condition`. False once the deadline, from clock_steady(), has passed. */
bool clock_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline);

static inline double clock_seconds(int64_t duration)
{
    return (double)duration / (double)MICROSECONDS_PER_SECOND;
}

static inline int64_t clock_duration(double seconds)
{
    return (int64_t)(seconds * (double)MICROSECONDS_PER_SECOND);
}

/* Sleeps before a retry, each time twice as long, from 10 ms to about a second. `*pause` starts at
 * 0. True once the pauses have stopped growing. */
bool clock_back_off(int64_t *pause);

/* 2025-05-01T09:00:00.250125Z. No digit is dropped, so a time from a reply can be used in a
 * filter exactly. */
struct timestamp_text clock_format(int64_t timestamp);
