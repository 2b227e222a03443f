/* Temporary files. */
#pragma once

#include "core/base/error.h"

/* TMPDIR, or /tmp. */
const char *temporary_folder(void);

/* A private file in `folder` that has no name, and so vanishes when it is closed. */
bool temporary_open(const char *folder, int *descriptor, struct error *error);
