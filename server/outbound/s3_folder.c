#include "server/outbound/s3_folder.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/runtime/files.h"
#include "server/runtime/pool.h"
#include "server/runtime/temporary.h"

enum {
    DOWNLOADS_AT_ONCE = 8, /* small objects cost a round trip each */
    COPY_BYTES = 64 << 10
};

struct s3_folder {
    const struct fetch_settings *settings;
    struct context context; /* with threads of its own, since they wait on the network */
    size_t prefix_length;
    const struct s3_object *batch; /* the objects being downloaded, each into its own file */
    int files[DOWNLOADS_AT_ONCE];
    size_t file_count;
    struct archive *archive;
};

/* Drops the empty objects that stand for folders, and checks the rest before any is downloaded. */
static bool select_files(const struct fetch_settings *settings, struct s3_object *objects,
                         size_t *count, struct error *error)
{
    size_t kept = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < *count; i++) {
        struct text url = text_of(objects[i].url);
        if (text_ends_with_any_case(url, "/") || text_ends_with_any_case(url, "_$folder$")) {
            continue;
        }
        if (!allow_list_check(settings->allowed, url.data, error)) {
            return false;
        }
        if (__builtin_add_overflow(bytes, objects[i].size, &bytes) ||
            bytes > settings->byte_limit) {
            return FAIL_AS(error, ERROR_LIMIT,
                           "its objects add up to more than the limit of %" PRIu64 " bytes",
                           settings->byte_limit);
        }
        objects[kept++] = objects[i];
    }
    *count = kept;
    return kept > 0 || FAIL(error, "there is no object beneath this prefix");
}

static bool download_object(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct s3_folder *folder = data;
    const struct s3_object *object = &folder->batch[index];
    int file = folder->files[index];
    struct stat status;
    if (!s3_get(folder->settings->s3, &folder->context, object->url, object->size + 1, file, NULL,
                error)) {
        return FAIL_WITHIN(error, "%s", object->url + folder->prefix_length);
    }
    return (fstat(file, &status) == 0 && (uint64_t)status.st_size == object->size) ||
           FAIL(error, "%s changed while it was being read", object->url + folder->prefix_length);
}

static bool fail_to_store(struct archive *archive, struct error *error)
{
    const char *cause = archive_error_string(archive);
    return FAIL_AS(error, ERROR_SYSTEM, "cannot store the download: %s",
                   cause ? cause : "it cannot be read back");
}

static bool append_object(const struct s3_folder *folder, size_t index, struct error *error)
{
    const struct s3_object *object = &folder->batch[index];
    struct archive_entry *entry = archive_entry_new();
    if (!entry) {
        return FAIL_MEMORY(error);
    }
    archive_entry_copy_pathname(entry, object->url + folder->prefix_length);
    archive_entry_set_mode(entry, S_IFREG | S_IRUSR);
    archive_entry_set_size(entry, (la_int64_t)object->size);
    bool ok = archive_write_header(folder->archive, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    char block[COPY_BYTES];
    for (ssize_t got; ok && (got = read(folder->files[index], block, sizeof block)) != 0;) {
        ok = got > 0 && archive_write_data(folder->archive, block, (size_t)got) == got;
    }
    return ok || fail_to_store(folder->archive, error);
}

static bool write_archive(struct s3_folder *folder, const struct s3_object *objects, size_t count,
                          int file, struct error *error)
{
    for (; folder->file_count < DOWNLOADS_AT_ONCE; folder->file_count++) {
        if (!temporary_open(folder->settings->folder, &folder->files[folder->file_count], error)) {
            return false;
        }
    }
    /* GNU's format stores names of any length as they are, whatever the locale. */
    if (archive_write_set_format_gnutar(folder->archive) != ARCHIVE_OK ||
        archive_write_set_bytes_per_block(folder->archive, 0) != ARCHIVE_OK ||
        archive_write_open_fd(folder->archive, file) != ARCHIVE_OK) {
        return fail_to_store(folder->archive, error);
    }
    for (size_t first = 0; first < count; first += DOWNLOADS_AT_ONCE) {
        size_t size = MIN(count - first, DOWNLOADS_AT_ONCE);
        folder->batch = objects + first;
        bool ok = parallel_for(&folder->context, size, download_object, folder, error);
        for (size_t i = 0; ok && i < size; i++) {
            ok = append_object(folder, i, error);
        }
        if (!ok) {
            return false;
        }
    }
    return archive_write_close(folder->archive) == ARCHIVE_OK ||
           fail_to_store(folder->archive, error);
}

bool s3_folder_download(const struct fetch_settings *settings, const struct context *context,
                        const char *ref, int file, struct error *error)
{
    struct s3_folder folder = {settings, .prefix_length = strlen(ref)};
    if (!context_with_scratch(context, &folder.context, error)) {
        return false;
    }
    struct executor *threads = pool_create(DOWNLOADS_AT_ONCE);
    folder.context.executor = threads;
    folder.archive = archive_write_new();
    struct s3_object *objects;
    size_t count;
    bool ok = ((threads && folder.archive) || FAIL_MEMORY(error)) &&
              s3_list(settings->s3, &folder.context, ref, &objects, &count, error) &&
              select_files(settings, objects, &count, error) &&
              write_archive(&folder, objects, count, file, error);
    for (size_t i = 0; i < folder.file_count; i++) {
        close(folder.files[i]);
    }
    archive_write_free(folder.archive);
    pool_destroy(threads);
    arena_destroy(folder.context.arena);
    return ok;
}
