/* Jobs read uploads from a local folder. Without S3, that folder is the storage itself. With S3, it
 * is a cache, from which the files that were read longest ago are removed. */
#include "server/store/upload_storage.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/input/upload_ref.h"
#include "server/outbound/s3.h"
#include "server/runtime/clock.h"
#include "server/runtime/files.h"

enum {
    REMEMBERED_CHECKS = 1024
};

struct upload_storage {
    const char *folder;
    const char *temporary_folder;
    struct s3_client *s3; /* NULL: the folder is the storage */
    const char *prefix;
    int64_t cache_size;
    bool is_shared;                              /* with other servers */
    _Atomic uint64_t checked[REMEMBERED_CHECKS]; /* file_identity() of files found whole */
};

struct storage_path {
    char text[PATH_MAX];
};

static struct storage_path path_in(const char *folder, const char *name)
{
    struct storage_path path;
    const bool has_slash = text_ends_with_any_case(text_of(folder), "/");
    snprintf(path.text, sizeof path.text, "%s%s%s", folder, has_slash ? "" : "/", name);
    return path;
}

/* It changes whenever the file is written or replaced. */
static uint64_t file_identity(int descriptor, const char *digest)
{
    struct stat status = {0};
    fstat(descriptor, &status);
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec};
    return hash_text((struct text){(const char *)facts, sizeof facts},
                     hash_text(text_of(digest), 0));
}

static bool check_digest(const struct context *context, int descriptor, const char *digest,
                         bool *is_whole, struct error *error)
{
    struct upload_ref ref;
    if (!upload_ref_of_file(context, descriptor, &ref, error)) {
        return false;
    }
    *is_whole = strcmp(ref.text + strlen(UPLOAD_SCHEME), digest) == 0;
    return true;
}

static bool fail_as_lost(const struct upload_storage *storage, const char *digest, bool is_there,
                         struct error *error)
{
    return FAIL_AS(error, ERROR_SYSTEM, "the stored file of sha256:%s is %s; %supload it again",
                   digest, is_there ? "damaged" : "missing",
                   storage->is_shared && !is_there
                       ? "check that every server's --uploads is the same place, or "
                       : "");
}

/* `*descriptor` is -1 unless the file is there and whole. */
static bool open_local(struct upload_storage *storage, const struct context *context,
                       const char *digest, bool always_checks, int *descriptor, bool *is_there,
                       struct error *error)
{
    *descriptor = open(path_in(storage->folder, digest).text, O_RDONLY | O_CLOEXEC);
    *is_there = *descriptor >= 0;
    if (!*is_there) {
        return errno == ENOENT || FAIL_ON_FILE(error, "open", "the upload");
    }
    const uint64_t identity = file_identity(*descriptor, digest);
    _Atomic uint64_t *memory = &storage->checked[identity % REMEMBERED_CHECKS];
    bool is_whole = !always_checks && atomic_load(memory) == identity;
    const bool ok = is_whole || check_digest(context, *descriptor, digest, &is_whole, error);
    atomic_store(memory, is_whole ? identity : 0);
    if (!is_whole) {
        close(*descriptor);
        *descriptor = -1;
    }
    return ok;
}

/* Removes the file that was read longest ago, if the cache is too large. */
static bool evict_one(const struct upload_storage *storage)
{
    DIR *folder = opendir(storage->folder);
    if (!folder) {
        return false;
    }
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_use = 0;
    int64_t bytes = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), entry->d_name, &status, 0) != 0 || !S_ISREG(status.st_mode)) {
            continue;
        }
        bytes += status.st_size;
        if (!oldest[0] || status.st_atime < oldest_use) {
            oldest_use = status.st_atime;
            snprintf(oldest, sizeof oldest, "%s", entry->d_name);
        }
    }
    const bool evicts = bytes > storage->cache_size && unlinkat(dirfd(folder), oldest, 0) == 0;
    closedir(folder);
    return evicts;
}

/* The file has just been hashed, so it need not be checked when it is first opened. */
static void remember_whole(struct upload_storage *storage, int descriptor, const char *digest)
{
    const uint64_t identity = file_identity(descriptor, digest);
    atomic_store(&storage->checked[identity % REMEMBERED_CHECKS], identity);
}

static void move_to_cache(struct upload_storage *storage, const char *path, int descriptor,
                          const char *digest)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || status.st_size > storage->cache_size ||
        rename(path, path_in(storage->folder, digest).text) != 0) {
        unlink(path);
        return;
    }
    remember_whole(storage, descriptor, digest);
    while (evict_one(storage)) {
    }
}

/* A job, which can be cancelled and has a timeout, waits for S3 to come back. */
static bool get_object(struct upload_storage *storage, const struct context *context,
                       const char *digest, int file, bool *is_there, struct error *error)
{
    const struct storage_path url = path_in(storage->prefix, digest);
    for (int64_t pause = 0;
         !s3_get(storage->s3, context, url.text, INT64_MAX, file, is_there, error);
         clock_back_off(&pause)) {
        if (error->kind != ERROR_SYSTEM || !context->cancelled) {
            return false;
        }
    }
    return true;
}

static bool download(struct upload_storage *storage, const struct context *context,
                     const char *digest, int *descriptor, struct error *error)
{
    struct storage_path path = path_in(storage->temporary_folder, "download-XXXXXX");
    const int file = mkostemp(path.text, O_CLOEXEC);
    if (file < 0) {
        return FAIL_ON_FILE(error, "create", "a file for the upload");
    }
    bool is_there;
    bool is_whole;
    if (!get_object(storage, context, digest, file, &is_there, error) ||
        !(is_there || fail_as_lost(storage, digest, is_there, error)) ||
        !check_digest(context, file, digest, &is_whole, error) ||
        !(is_whole || fail_as_lost(storage, digest, is_there, error))) {
        close(file);
        unlink(path.text);
        return false;
    }
    move_to_cache(storage, path.text, file, digest);
    *descriptor = file;
    return true;
}

bool upload_storage_get(struct upload_storage *storage, const struct context *context,
                        const char *digest, bool always_checks, int *descriptor,
                        struct error *error)
{
    bool is_there;
    if (!open_local(storage, context, digest, always_checks, descriptor, &is_there, error)) {
        return false;
    }
    if (*descriptor >= 0) {
        return true;
    }
    return storage->s3 ? download(storage, context, digest, descriptor, error)
                       : fail_as_lost(storage, digest, is_there, error);
}

/* The copy gets its name only once it is whole. */
static bool copy_into_folder(const struct upload_storage *storage, int source, const char *digest,
                             struct error *error)
{
    struct storage_path path = path_in(storage->folder, ".partial-XXXXXX");
    const int copy = mkostemp(path.text, O_CLOEXEC);
    if (copy < 0) {
        return FAIL_ON_FILE(error, "create a file in", storage->folder);
    }
    const bool ok = (file_copy(source, copy) && fsync(copy) == 0 &&
                     rename(path.text, path_in(storage->folder, digest).text) == 0) ||
                    FAIL_ON_FILE(error, "write the upload to", storage->folder);
    close(copy);
    if (!ok) {
        unlink(path.text);
    }
    return ok && file_sync(storage->folder, error);
}

/* A refusal by S3 is the operator's problem, and not the client's. */
static bool call_s3(struct upload_storage *storage, const char *digest, const int *file,
                    struct error *error)
{
    const struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
    const struct storage_path url = path_in(storage->prefix, digest);
    const bool ok = !context.arena ? FAIL_MEMORY(error)
                    : file         ? s3_put(storage->s3, &context, url.text, *file, error)
                                   : s3_delete(storage->s3, &context, url.text, error);
    arena_destroy(context.arena);
    if (!ok && error->kind == ERROR_INPUT) {
        error->kind = ERROR_SYSTEM;
    }
    return ok;
}

static bool move_into_folder(struct upload_storage *storage, const char *path, int file,
                             const char *digest, struct error *error)
{
    if (fsync(file) != 0) {
        return FAIL_ON_FILE(error, "write", "the upload");
    }
    if (rename(path, path_in(storage->folder, digest).text) == 0) {
        remember_whole(storage, file, digest);
        return file_sync(storage->folder, error);
    }
    if (errno != EXDEV) {
        return FAIL_ON_FILE(error, "keep", "the upload");
    }
    const bool ok = copy_into_folder(storage, file, digest, error);
    unlink(path);
    return ok;
}

bool upload_storage_put(struct upload_storage *storage, const char *path, const char *digest,
                        struct error *error)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return FAIL_ON_FILE(error, "open", "the upload");
    }
    const bool ok = storage->s3 ? call_s3(storage, digest, &file, error)
                                : move_into_folder(storage, path, file, digest, error);
    if (ok && storage->s3) {
        move_to_cache(storage, path, file, digest);
    }
    close(file);
    return ok;
}

bool upload_storage_remove(struct upload_storage *storage, const char *digest, struct error *error)
{
    if (unlink(path_in(storage->folder, digest).text) != 0 && errno != ENOENT) {
        return FAIL_ON_FILE(error, "remove", "the upload");
    }
    return !storage->s3 || call_s3(storage, digest, NULL, error);
}

bool upload_storage_copy(struct upload_storage *from, struct upload_storage *to, const char *digest,
                         struct error *error)
{
    const struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
    int file = -1;
    const bool ok =
        (context.arena || FAIL_MEMORY(error)) &&
        upload_storage_get(from, &context, digest, true, &file, error) &&
        (to->s3 ? call_s3(to, digest, &file, error) : copy_into_folder(to, file, digest, error));
    if (file >= 0) {
        close(file);
    }
    arena_destroy(context.arena);
    return ok;
}

struct upload_storage *upload_storage_open(struct arena *arena,
                                           const struct store_settings *settings,
                                           const char *temporary_folder, struct error *error)
{
    const bool is_s3 = text_starts_with(text_of(settings->uploads), "s3://");
    struct upload_storage *storage = ARENA_NEW(arena, struct upload_storage, 1);
    if (storage) {
        *storage = (struct upload_storage){
            .folder = is_s3 ? arena_printf(arena, "%s/cache", settings->folder) : settings->uploads,
            .temporary_folder = temporary_folder,
            .s3 = is_s3 ? s3_client_create(arena) : NULL,
            .prefix = settings->uploads,
            .cache_size = settings->cache_size,
            .is_shared = settings->database != NULL};
    }
    if (!storage || !storage->folder || (is_s3 && !storage->s3)) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    /* Without a temporary folder nothing is downloaded, so no cache is needed. */
    return (is_s3 && !temporary_folder) || folder_create(arena, storage->folder, error) ? storage
                                                                                        : NULL;
}
