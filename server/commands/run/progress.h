/* One line on standard error that shows how far a job is, if that is a terminal. */
#pragma once

/* Safe from any thread. Work that ends within a fifth of a second never shows. */
void progress_show(double fraction, const char *stage);

void progress_clear(void);
