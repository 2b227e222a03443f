#include "server/commands/run/interrupt.h"

#include <math.h>
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

static atomic_bool cancelled;
static atomic_bool timed_out;

static void on_signal(int number)
{
    if (number == SIGALRM && !atomic_load(&cancelled)) {
        atomic_store(&timed_out, true);
    }
    atomic_store(&cancelled, true);
}

static void watch(int number)
{
    struct sigaction action = {.sa_handler = on_signal,
                               .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    sigaction(number, &action, NULL);
}

const atomic_bool *interrupt_watch(void)
{
    watch(SIGINT);
    watch(SIGTERM);
    return &cancelled;
}

void interrupt_after(double seconds)
{
    long long microseconds = llround(fmax(seconds * 1e6, 1));
    struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    watch(SIGALRM);
    setitimer(ITIMER_REAL, &timer, NULL);
}

bool interrupt_timed_out(void)
{
    return atomic_load(&timed_out);
}
