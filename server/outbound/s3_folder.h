/* Downloads the objects beneath an s3://BUCKET/PREFIX/ ref as one tar archive, so that it can be
 * read wherever a folder can. */
#pragma once

#include "server/outbound/fetch.h"

/* Writes the archive to `file`. The same objects always give the same bytes. */
bool s3_folder_download(const struct fetch_settings *settings, const struct context *context,
                        const char *ref, int file, struct error *error);
