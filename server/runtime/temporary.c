#include "server/runtime/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

/* Not O_TMPFILE, which network file systems lack. */
bool temporary_open(const char *folder, int *descriptor, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.assay-XXXXXX", folder);
    *descriptor = mkostemp(path, O_CLOEXEC);
    if (*descriptor < 0) {
        return FAIL_AS(error, ERROR_SYSTEM, "cannot make a temporary file in %s: %s", folder,
                       strerror(errno));
    }
    unlink(path);
    return true;
}
