/* Shows a job's progress on standard error: a bar at a terminal, and elsewhere a line now and then,
 * since CI runners stop a step that stays silent. A thread draws it, so that it also shows during
 * one long stage. Short work never shows. */
#pragma once

#include "core/base/error.h"

bool progress_start(struct error *error);

/* Safe from any thread. */
void progress_set(double fraction, const char *stage);

/* Clears the bar. It may be called again. */
void progress_stop(void);
