#include "server/commands/run/progress.h"

#include <math.h>
#include <stdio.h>

#include "core/base/visible.h"
#include "server/cli/terminal.h"
#include "server/runtime/clock.h"
#include "server/runtime/ticker.h"

enum {
    BAR_WIDTH = 20,
    STAGE_COLUMN = BAR_WIDTH + sizeof "[] 100% "
};

static const double BAR_PAUSE_SECONDS = 0.2;
static const double LINE_PAUSE_SECONDS = 15;

struct progress_state {
    double fraction;
    char stage[200];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct progress_state latest = {.stage = "starting"}; /* under the lock */
static struct ticker *ticker;
static size_t ticks; /* the ticker's own until it has stopped */

static void draw_bar(const struct progress_state *state)
{
    int room = terminal_width(stderr) - STAGE_COLUMN - (int)sizeof "...";
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    const char *stage =
        arena && room > 0 ? visible_string(arena, state->stage, (size_t)room) : NULL;
    fprintf(stderr, "\r[%-*.*s] %3d%% %s\033[K", BAR_WIDTH, (int)(state->fraction * BAR_WIDTH),
            "####################", (int)(state->fraction * 100), stage ? stage : "");
    arena_destroy(arena);
}

static void tick(void *unused)
{
    (void)unused;
    if (ticks++ == 0) {
        return;
    }
    pthread_mutex_lock(&lock);
    const struct progress_state state = latest;
    pthread_mutex_unlock(&lock);
    if (terminal_is_live(stderr)) {
        draw_bar(&state);
    } else {
        terminal_note("%3d%% %s", (int)(state.fraction * 100), state.stage);
    }
}

bool progress_start(struct error *error)
{
    double pause = terminal_is_live(stderr) ? BAR_PAUSE_SECONDS : LINE_PAUSE_SECONDS;
    ticker = ticker_start(clock_duration(pause), tick, NULL, error);
    return ticker != NULL;
}

void progress_set(double fraction, const char *stage)
{
    pthread_mutex_lock(&lock);
    latest.fraction = fmin(fmax(fraction, 0), 1);
    snprintf(latest.stage, sizeof latest.stage, "%s", stage);
    pthread_mutex_unlock(&lock);
}

void progress_stop(void)
{
    ticker_stop(ticker);
    if (ticker && ticks > 1 && terminal_is_live(stderr)) {
        fputs("\r\033[K", stderr);
    }
    ticker = NULL;
}
