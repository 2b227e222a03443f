/* A temporary file that may become a dataset. It is removed when its arena dies. */
#pragma once

#include <stdio.h>

#include "server/inference/infer.h"

struct draft {
    FILE *file;
    char *path;
};

bool draft_open(struct arena *arena, const struct infer_host *host, struct draft **draft,
                struct error *error);

/* Write errors stick to the file, and are reported by these two. */
bool draft_flush(struct draft *draft, struct error *error);
bool draft_keep(const struct infer_host *host, const struct context *context, struct draft *draft,
                const char **ref, struct error *error);
