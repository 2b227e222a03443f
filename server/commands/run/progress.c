#include "server/commands/run/progress.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "core/base/visible.h"
#include "server/cli/terminal.h"
#include "server/runtime/clock.h"

enum {
    BAR_WIDTH = 20,
    STAGE_COLUMN = BAR_WIDTH + sizeof "[] 100% "
};

static const double QUIET_SECONDS = 0.2;
static const double REDRAW_SECONDS = 0.1;
static const double LOG_SECONDS = 15;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double next_showing; /* on the steady clock; 0 before the first call */
static bool drawn;

static void draw(double fraction, const char *stage)
{
    int room = terminal_width(stderr) - STAGE_COLUMN - (int)sizeof "...";
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    const char *shown = arena && room > 0 ? visible_string(arena, stage, (size_t)room) : NULL;
    fprintf(stderr, "\r[%-*.*s] %3d%% %s\033[K", BAR_WIDTH, (int)(fraction * BAR_WIDTH),
            "####################", (int)(fraction * 100), shown ? shown : "");
    arena_destroy(arena);
    drawn = true;
}

void progress_show(double fraction, const char *stage)
{
    fraction = fmin(fmax(fraction, 0), 1);
    pthread_mutex_lock(&lock);
    double now = clock_seconds(clock_steady());
    if (next_showing == 0) {
        next_showing = now + (terminal_is_live(stderr) ? QUIET_SECONDS : LOG_SECONDS);
    } else if (now >= next_showing && terminal_is_live(stderr)) {
        draw(fraction, stage);
        next_showing = now + REDRAW_SECONDS;
    } else if (now >= next_showing) {
        terminal_note("%3d%% %s", (int)(fraction * 100), stage);
        next_showing = now + LOG_SECONDS;
    }
    pthread_mutex_unlock(&lock);
}

void progress_clear(void)
{
    pthread_mutex_lock(&lock);
    if (drawn) {
        fputs("\r\033[K", stderr);
        drawn = false;
    }
    pthread_mutex_unlock(&lock);
}
