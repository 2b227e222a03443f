/* What `assay run` was asked to write. A dry run writes only --json. */
#pragma once

#include "server/commands/run/session.h"

/* Counts --json and each path of "-". One takes the table's place. */
size_t outputs_on_stdout(const struct run_settings *settings);

/* Empties the files before the job starts: a path that cannot be written is then found early, and
 * an earlier run's pass cannot outlive a run that is killed. It refuses a file that the run reads,
 * so it follows request_load(), whether or not that succeeded. */
bool outputs_prepare(const struct session *session, struct error *error);

bool outputs_write(const struct session *session, struct error *error);
