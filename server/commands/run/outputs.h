/* The files that `assay run` was asked to write. */
#pragma once

#include "server/commands/run/session.h"

/* Empties them before the job starts: a path that cannot be written is then found early, and an
 * earlier run's pass cannot outlive a run that is killed. */
bool outputs_prepare(const struct session *session, struct error *error);

bool outputs_write(const struct session *session, struct error *error);
