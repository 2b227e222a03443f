/* How far a job is, on standard error: a bar at a terminal, and elsewhere a line now and then,
 * since CI runners stop a step that stays silent. */
#pragma once

/* Safe from any thread. Short work never shows. */
void progress_show(double fraction, const char *stage);

void progress_clear(void);
