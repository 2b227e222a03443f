#include "server/inference/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void discard(void *object)
{
    struct draft *draft = object;
    fclose(draft->file);
    unlink(draft->path);
}

bool draft_open(struct arena *arena, const struct infer_host *host, struct draft **draft,
                struct error *error)
{
    struct draft *opened = ARENA_NEW(arena, struct draft, 1);
    char *path = arena_printf(arena, "%s/inference-XXXXXX", host->temporary_folder);
    if (!opened || !path) {
        return FAIL_MEMORY(error);
    }
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        return FAIL_AS(error, ERROR_SYSTEM, "cannot make a file for the predictions: %s",
                       strerror(errno));
    }
    *opened = (struct draft){fdopen(descriptor, "w+"), path};
    if (!opened->file) {
        close(descriptor);
        unlink(path);
        return FAIL_MEMORY(error);
    }
    *draft = opened;
    return arena_defer(arena, discard, opened) || FAIL_MEMORY(error);
}

bool draft_flush(struct draft *draft, struct error *error)
{
    return (fflush(draft->file) == 0 && !ferror(draft->file)) ||
           FAIL_AS(error, ERROR_SYSTEM, "cannot write the predictions: %s", strerror(errno));
}

bool draft_keep(const struct infer_host *host, const struct context *context, struct draft *draft,
                const char **ref, struct error *error)
{
    return draft_flush(draft, error) &&
           host->keep(host->user_data, context, draft->path, ref, error);
}
