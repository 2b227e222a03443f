#include "core/input/data_root.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/buffer.h"

static bool explain_refusal(int cause, struct error *error)
{
    switch (cause) {
    case EXDEV:
        return FAIL(error, "it leads out of the data root; paths and links must be relative and "
                           "stay beneath it");
    case ENOENT:
    case ENOTDIR:
        return FAIL(error, "there is no such file or folder beneath the data root");
    case ENOMEM:
        return FAIL_MEMORY(error);
    case EMFILE:
    case ENFILE:
    case ENOSYS:
        return FAIL_AS(error, ERROR_SYSTEM, "openat2 failed: %s", strerror(cause));
    default:
        return FAIL(error, "it cannot be opened: %s", strerror(cause));
    }
}

static bool open_beneath(int root, const char *path, int *descriptor, struct stat *status,
                         struct error *error)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    struct open_how how = {.flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    int tries = 0;
    do { /* EAGAIN: a rename somewhere kept the kernel from proving that ".." stays inside. */
        *descriptor = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    } while (*descriptor < 0 && (errno == EAGAIN || errno == EINTR) && ++tries < 16);
    if (*descriptor < 0) {
        return explain_refusal(errno, error);
    }
    if (fstat(*descriptor, status) != 0 ||
        !(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode))) {
        close(*descriptor);
        return FAIL(error, "it is a device, pipe or socket, not a regular file or a folder");
    }
    return true;
}

bool data_root_open(int root, const char *path, int *descriptor, struct stat *status,
                    struct error *error)
{
    const char *fence = strstr(path, DATA_ROOT_FENCE);
    if (!fence || fence == path || fence - path >= PATH_MAX) {
        return open_beneath(root, path, descriptor, status, error);
    }
    char folder_path[PATH_MAX];
    int folder;
    snprintf(folder_path, sizeof folder_path, "%.*s", (int)(fence - path), path);
    if (!open_beneath(root, folder_path, &folder, status, error)) {
        return false;
    }
    const bool is_open = open_beneath(folder, fence + 1, descriptor, status, error);
    close(folder);
    return is_open;
}

struct folder_listing {
    const struct context *context;
    int root;
    struct buffer path; /* from the root */
    size_t folder_size; /* of its part that names the listed folder, with the slash */
    struct path_list *files;
};

static bool add_file(struct folder_listing *listing, struct error *error)
{
    return path_list_add(listing->files, text_of(listing->path.data + listing->folder_size), error);
}

static bool visit(struct folder_listing *listing, int depth, struct error *error);

static bool visit_entries(struct folder_listing *listing, DIR *folder, int depth,
                          struct error *error)
{
    size_t size = listing->path.size;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            return errno == 0 ||
                   FAIL_AS(error, ERROR_SYSTEM, "it cannot be listed: %s", strerror(errno));
        }
        if (entry->d_name[0] == '.' || path_is_ignored(text_of(entry->d_name))) {
            continue;
        }
        listing->path.size = size;
        buffer_printf(&listing->path, "/%s", entry->d_name);
        if (listing->path.failed) {
            return FAIL_MEMORY(error);
        }
        if (!(entry->d_type == DT_REG ? add_file(listing, error)
                                      : visit(listing, depth + 1, error))) {
            return false;
        }
    }
}

static bool visit(struct folder_listing *listing, int depth, struct error *error)
{
    int descriptor;
    struct stat status = {0};
    if (depth > FOLDER_DEPTH_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT,
                       "its folders nest more than %d deep, or links make a loop",
                       FOLDER_DEPTH_LIMIT);
    }
    if (!context_may_continue(listing->context, error)) {
        return false;
    }
    if (!data_root_open(listing->root, listing->path.data, &descriptor, &status, error)) {
        return FAIL_WITHIN(error, "%s", listing->path.data);
    }
    DIR *folder = S_ISDIR(status.st_mode) ? fdopendir(descriptor) : NULL;
    if (!folder) {
        close(descriptor);
        return S_ISDIR(status.st_mode) || depth == 0 ? FAIL_MEMORY(error)
                                                     : add_file(listing, error);
    }
    if (depth > 0 && !listing->files->marker_folder) {
        listing->files->marker_folder =
            path_marker_folder(text_of(listing->path.data + listing->folder_size));
    }
    bool listed = visit_entries(listing, folder, depth, error);
    closedir(folder);
    return listed;
}

bool data_root_list(const struct context *context, int root, const char *folder,
                    struct path_list *files, struct error *error)
{
    struct folder_listing listing = {.context = context,
                                     .root = root,
                                     .path = {.arena = context->arena},
                                     .folder_size = strlen(folder) + 1,
                                     .files = files};
    buffer_puts(&listing.path, folder);
    if (listing.path.failed) {
        return FAIL_MEMORY(error);
    }
    if (!visit(&listing, 0, error)) {
        return false;
    }
    path_list_sort(files);
    return true;
}
