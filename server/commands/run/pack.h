/* A folder as one file, for uploading. */
#pragma once

#include "core/base/context.h"

/* Writes the files that a job would read in `folder` to `out` as a tar archive whose bytes depend
 * only on their names and contents, so that an unchanged folder is never uploaded twice. It is not
 * compressed, since compressors differ between versions. */
bool pack_folder(const struct context *context, int data_root, const char *folder, int out,
                 struct error *error);
