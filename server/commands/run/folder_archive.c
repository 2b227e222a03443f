#include "server/commands/run/folder_archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <unistd.h>

#include "core/input/data_root.h"
#include "server/commands/run/progress.h"

enum {
    BLOCK_BYTES = 128 << 10
};

struct archive_writer {
    const struct context *context;
    struct archive *archive;
    struct archive_entry *entry;
};

static bool explain(const struct archive_writer *writer, struct error *error)
{
    const char *cause = archive_error_string(writer->archive);
    return FAIL_AS(error, ERROR_SYSTEM, "cannot write its archive: %s (%s)",
                   cause ? cause : "no reason given", strerror(archive_errno(writer->archive)));
}

static bool copy_bytes(const struct archive_writer *writer, int file, off_t size,
                       struct error *error)
{
    char block[BLOCK_BYTES];
    for (off_t copied = 0; context_may_continue(writer->context, error);) {
        ssize_t count = read(file, block, sizeof block);
        if (count < 0) {
            return FAIL_AS(error, ERROR_SYSTEM, "cannot read: %s", strerror(errno));
        }
        copied += count;
        if (count == 0 || copied > size) {
            return copied == size || FAIL(error, "it changed while it was being read");
        }
        if (archive_write_data(writer->archive, block, (size_t)count) != count) {
            return explain(writer, error);
        }
    }
    return false;
}

static bool add_file(const struct archive_writer *writer, int root, const char *path,
                     const char *name, struct error *error)
{
    int file;
    struct stat status;
    if (!data_root_open(root, path, &file, &status, error)) {
        return false;
    }
    archive_entry_copy_pathname(writer->entry, name);
    archive_entry_set_mode(writer->entry, AE_IFREG | 0644);
    archive_entry_set_size(writer->entry, status.st_size);
    bool added = archive_write_header(writer->archive, writer->entry) == ARCHIVE_OK
                     ? copy_bytes(writer, file, status.st_size, error)
                     : explain(writer, error);
    close(file);
    return added;
}

static bool add_empty_folder(const struct archive_writer *writer, const char *name,
                             struct error *error)
{
    archive_entry_copy_pathname(writer->entry, name);
    archive_entry_set_mode(writer->entry, AE_IFDIR | 0755);
    archive_entry_set_size(writer->entry, 0);
    return archive_write_header(writer->archive, writer->entry) == ARCHIVE_OK ||
           explain(writer, error);
}

static bool add_files(const struct archive_writer *writer, int root, const char *folder,
                      struct error *error)
{
    struct path_list files = {.arena = writer->context->arena};
    if (!data_root_list(writer->context, root, folder, &files, error)) {
        return false;
    }
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.paths[i].data;
        const char *path = arena_printf(writer->context->arena, "%s/%s", folder, name);
        if (!(path ? add_file(writer, root, path, name, error) : FAIL_MEMORY(error))) {
            return FAIL_WITHIN(error, "%s", name);
        }
        progress_set((double)i / (double)files.count, "packing a folder");
    }
    return !files.marker_folder || add_empty_folder(writer, files.marker_folder, error);
}

bool folder_archive_write(const struct context *context, int data_root, const char *folder, int out,
                          struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    /* GNU's format keeps names of any length as bytes, whatever the locale. */
    struct archive_writer writer = {&scratch, archive_write_new(), archive_entry_new()};
    bool packed = ((writer.archive && writer.entry &&
                    archive_write_set_format_gnutar(writer.archive) == ARCHIVE_OK &&
                    archive_write_open_fd(writer.archive, out) == ARCHIVE_OK) ||
                   FAIL_MEMORY(error)) &&
                  add_files(&writer, data_root, folder, error) &&
                  (archive_write_close(writer.archive) == ARCHIVE_OK || explain(&writer, error));
    archive_write_free(writer.archive);
    archive_entry_free(writer.entry);
    arena_destroy(scratch.arena);
    return packed;
}
