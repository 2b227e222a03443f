#include "core/input/data_root.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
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

bool data_root_open(int root, const char *path, int *descriptor, struct stat *status,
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

bool path_is_ignored(struct text path)
{
    while (path.size) {
        const char *slash = memchr(path.data, '/', path.size);
        struct text part = slash ? text_between(path.data, slash) : path;
        bool is_dots = text_is(part, ".") || text_is(part, "..");
        if ((text_starts_with(part, ".") && !is_dots) || text_is(part, "__MACOSX")) {
            return true;
        }
        path = slash ? text_between(slash + 1, path.data + path.size) : TEXT("");
    }
    return false;
}

struct listing {
    const struct work *work;
    int root;
    struct buffer path; /* from the root */
    size_t folder_size; /* of its part that names the listed folder, with the slash */
    struct text *paths;
    size_t count;
    size_t capacity;
};

static bool add_file(struct listing *listing, struct error *error)
{
    struct arena *arena = listing->work->arena;
    if (listing->count == COLLECTION_FILE_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "it holds more than %d files, which is the limit",
                       COLLECTION_FILE_LIMIT);
    }
    struct text path = text_copy(arena, text_of(listing->path.data + listing->folder_size));
    if (!path.data ||
        !ARRAY_RESERVE(arena, listing->paths, listing->capacity, listing->count + 1)) {
        return FAIL_MEMORY(error);
    }
    listing->paths[listing->count++] = path;
    return true;
}

static bool visit(struct listing *listing, int depth, struct error *error);

static bool visit_entries(struct listing *listing, DIR *folder, int depth, struct error *error)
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

static bool visit(struct listing *listing, int depth, struct error *error)
{
    int descriptor;
    struct stat status = {0};
    if (depth > FOLDER_DEPTH_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT,
                       "its folders nest more than %d deep, or links make a loop",
                       FOLDER_DEPTH_LIMIT);
    }
    if (!work_continues(listing->work, error)) {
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
    bool listed = visit_entries(listing, folder, depth, error);
    closedir(folder);
    return listed;
}

static int compare_paths(const void *a, const void *b)
{
    return text_compare(*(const struct text *)a, *(const struct text *)b);
}

void paths_sort(struct text *paths, size_t count)
{
    if (count > 1) {
        qsort(paths, count, sizeof *paths, compare_paths);
    }
}

bool data_root_list(const struct work *work, int root, const char *folder, struct text **paths,
                    size_t *count, struct error *error)
{
    struct listing listing = {.work = work,
                              .root = root,
                              .path = {.arena = work->arena},
                              .folder_size = strlen(folder) + 1};
    buffer_puts(&listing.path, folder);
    if (listing.path.failed) {
        return FAIL_MEMORY(error);
    }
    if (!visit(&listing, 0, error)) {
        return false;
    }
    paths_sort(listing.paths, listing.count);
    *paths = listing.paths;
    *count = listing.count;
    return true;
}
