#include "server/runtime/clock.h"

#include <time.h>

int64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * MICROSECONDS_PER_SECOND + now.tv_nsec / 1000;
}

static struct timespec timespec_of(int64_t microseconds)
{
    return (struct timespec){.tv_sec = microseconds / MICROSECONDS_PER_SECOND,
                             .tv_nsec = microseconds % MICROSECONDS_PER_SECOND * 1000};
}

int64_t clock_now(void)
{
    return clock_read(CLOCK_REALTIME);
}

int64_t clock_steady(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

void clock_sleep(int64_t duration)
{
    const struct timespec length = timespec_of(duration);
    nanosleep(&length, NULL);
}

bool clock_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline)
{
    const struct timespec until = timespec_of(deadline);
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until) == 0;
}

bool clock_back_off(int64_t *pause)
{
    const int64_t first = 10000;
    const bool is_longest = *pause >= MICROSECONDS_PER_SECOND;
    *pause = *pause == 0 ? first : *pause * (is_longest ? 1 : 2);
    clock_sleep(*pause);
    return *pause >= MICROSECONDS_PER_SECOND;
}

static void put_digits(char *place, size_t count, int value)
{
    for (unsigned rest = (unsigned)value; count > 0; rest /= 10) {
        place[--count] = (char)('0' + rest % 10);
    }
}

/* A page of jobs has 150 times, and strftime() would take a fifth of its cost. */
struct timestamp_text clock_format(int64_t timestamp)
{
    const time_t seconds = timestamp / MICROSECONDS_PER_SECOND;
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    struct timestamp_text time = {"0000-00-00T00:00:00.000000Z"};
    put_digits(time.text, 4, parts.tm_year + 1900);
    put_digits(time.text + 5, 2, parts.tm_mon + 1);
    put_digits(time.text + 8, 2, parts.tm_mday);
    put_digits(time.text + 11, 2, parts.tm_hour);
    put_digits(time.text + 14, 2, parts.tm_min);
    put_digits(time.text + 17, 2, parts.tm_sec);
    put_digits(time.text + 20, 6, (int)(timestamp % MICROSECONDS_PER_SECOND));
    return time;
}
