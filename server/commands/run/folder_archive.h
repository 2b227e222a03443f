/* Packs a folder into a tar archive, so that it can be uploaded as one file. */
#pragma once

#include "core/base/context.h"

/* Writes the files that a job would read in `folder` to `out` as a tar archive whose bytes depend
 * only on their names and contents, so that an unchanged folder is never uploaded twice. It is not
 * compressed, since compressors differ between versions. */
bool folder_archive_write(const struct context *context, int data_root, const char *folder, int out,
                          struct error *error);
