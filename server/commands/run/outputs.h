/* Writes the output files of `assay run`. A dry run writes only --json. */
#pragma once

#include "server/commands/run/state.h"

/* Counts --json and each path of "-". Such an output replaces the table. */
size_t outputs_on_stdout(const struct run_settings *settings);

/* Empties the files before the job starts: a path that cannot be written is then found early, and
 * an earlier run's pass cannot outlive a run that is killed. It refuses a file that the run reads,
 * so it follows job_file_load(), whether or not that succeeded. */
bool outputs_prepare(const struct run_state *state, struct error *error);

bool outputs_write(const struct run_state *state, struct error *error);
