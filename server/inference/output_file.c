#include "server/inference/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void discard(void *object)
{
    struct output_file *output = object;
    fclose(output->file);
    unlink(output->path);
}

bool output_file_open(struct arena *arena, const struct infer_host *host,
                      struct output_file **output, struct error *error)
{
    struct output_file *opened = ARENA_NEW(arena, struct output_file, 1);
    char *path = arena_printf(arena, "%s/inference-XXXXXX", host->temporary_folder);
    if (!opened || !path) {
        return FAIL_MEMORY(error);
    }
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        return FAIL_AS(error, ERROR_SYSTEM, "cannot make a file for the predictions: %s",
                       strerror(errno));
    }
    *opened = (struct output_file){fdopen(descriptor, "w+"), path};
    if (!opened->file) {
        close(descriptor);
        unlink(path);
        return FAIL_MEMORY(error);
    }
    *output = opened;
    return arena_defer(arena, discard, opened) || FAIL_MEMORY(error);
}

bool output_file_flush(struct output_file *output, struct error *error)
{
    return (fflush(output->file) == 0 && !ferror(output->file)) ||
           FAIL_AS(error, ERROR_SYSTEM, "cannot write the predictions: %s", strerror(errno));
}

bool output_file_keep(const struct infer_host *host, const struct context *context,
                      struct output_file *output, const char **ref, struct error *error)
{
    return output_file_flush(output, error) &&
           host->keep(host->user_data, context, output->path, ref, error);
}
