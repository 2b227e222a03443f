/* Reads from a stored run what promotions and waivers need. It builds no tree, since a run may hold
 * a million values. */
#pragma once

#include "server/store/aliases.h"

bool run_checks_read(struct arena *arena, struct text document, struct run_checks *checks,
                     struct error *error);
