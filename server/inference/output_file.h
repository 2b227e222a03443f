/* A temporary file for predictions or the call log, which the host can then keep as an upload.
 * The file is removed when its arena is destroyed. */
#pragma once

#include <stdio.h>

#include "server/inference/infer.h"

struct output_file {
    FILE *file;
    char *path;
};

bool output_file_open(struct arena *arena, const struct infer_host *host,
                      struct output_file **output, struct error *error);

/* Write errors stick to the file, and are reported by these two. */
bool output_file_flush(struct output_file *output, struct error *error);
bool output_file_keep(const struct infer_host *host, const struct context *context,
                      struct output_file *output, const char **ref, struct error *error);
