#include "core/input/archive_walk.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdio.h>

#include "core/input/decompressor.h"
#include "core/input/path_list.h"

struct archive_reader {
    const struct context *context;
    struct decompressor decompressor;
    struct archive *archive;
    locale_t utf8;
    struct expansion declared;
    bool read_failed;
    struct error read_error;
};

static la_ssize_t read_block(struct archive *archive, void *data, const void **block)
{
    (void)archive;
    struct archive_reader *walk = data;
    struct text bytes;
    if (walk->read_failed ||
        !decompressor_next(&walk->decompressor, SIZE_MAX, &bytes, &walk->read_error)) {
        walk->read_failed = true;
        return ARCHIVE_FATAL;
    }
    *block = bytes.data;
    return (la_ssize_t)bytes.size;
}

static la_int64_t seek_to(struct archive *archive, void *data, la_int64_t offset, int whence)
{
    (void)archive;
    struct decompressor *decompressor = &((struct archive_reader *)data)->decompressor;
    struct stored_bytes *stored = decompressor->stored;
    uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? stored->offset : stored->size;
    uint64_t target = base + (uint64_t)offset;
    if (target > INT64_MAX) {
        return ARCHIVE_FATAL;
    }
    stored->offset = target;
    decompressor->layers[0].pending.size = 0;
    return (la_int64_t)target;
}

static bool explain_failure(const struct archive_reader *walk, struct error *error)
{
    if (walk->read_failed) {
        return FAIL_AS(error, walk->read_error.kind, "%s", walk->read_error.message);
    }
    return explain_archive_failure(walk->archive, error);
}

static void close_archive(void *archive)
{
    archive_read_free(archive);
}

/* A tar is read past its end mark, so that joined ones are whole and a checksum after it is met.
 * A zip is read by its directory, so that one cut short cannot pass for a smaller one. */
static bool open_archive(struct arena *arena, struct archive_reader *walk, struct error *error)
{
    struct archive *archive = walk->archive = archive_read_new();
    if (!archive || !arena_defer(arena, close_archive, archive)) {
        return FAIL_MEMORY(error);
    }
    if (!decompressor_open(arena, &walk->decompressor, error)) {
        return false;
    }
    int status = archive_read_support_format_empty(archive) |
                 archive_read_support_format_raw(archive) |
                 archive_read_support_format_tar(archive);
    status |= archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    if (walk->decompressor.depth == 0) {
        status |= archive_read_support_format_zip_seekable(archive) |
                  archive_read_set_seek_callback(archive, seek_to);
    }
    if (status != ARCHIVE_OK) {
        return FAIL_MEMORY(error);
    }
    return archive_read_open(archive, walk, NULL, read_block, NULL) == ARCHIVE_OK ||
           explain_failure(walk, error);
}

/* libarchive gives names in the thread's locale, and none at all where that cannot spell them. */
static int next_header(const struct archive_reader *walk, struct archive_entry **entry,
                       const char **path)
{
    locale_t before = uselocale(walk->utf8);
    int status = archive_read_next_header(walk->archive, entry);
    *path = status == ARCHIVE_OK || status == ARCHIVE_WARN ? archive_entry_pathname(*entry) : NULL;
    uselocale(before);
    return status;
}

static bool is_archive_format(struct archive *archive)
{
    int family = archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK;
    return family == ARCHIVE_FORMAT_TAR || family == ARCHIVE_FORMAT_ZIP;
}

/* Asked at the end. A tar that is cut between two files lacks only its closing zeros. */
static bool lacks_end_mark(struct archive *archive)
{
    return (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
           archive_filter_bytes(archive, 0) == archive_read_header_position(archive);
}

static bool visit_members(struct archive_reader *walk, member_visitor visit, void *data,
                          struct archive_findings *found, struct error *error)
{
    struct archive *archive = walk->archive;
    bool stop = false;
    for (size_t count = 0; !stop; count++) {
        struct archive_entry *entry;
        const char *path;
        int status = next_header(walk, &entry, &path);
        found->is_archive = is_archive_format(archive);
        if (status != ARCHIVE_EOF && !path) {
            return explain_failure(walk, error);
        }
        if (status == ARCHIVE_EOF || !found->is_archive) {
            return !lacks_end_mark(archive) || FAIL_DAMAGED(error, "the tar archive has no end");
        }
        if (count == COLLECTION_FILE_LIMIT) {
            return FAIL_TOO_MANY_FILES(error);
        }
        struct archive_member member = {
            .path = text_of(path + (text_starts_with(text_of(path), "./") ? 2 : 0)),
            .is_link = archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry),
            .stored = {-1, .archive = archive, .size = (uint64_t)archive_entry_size(entry)},
        };
        /* Even a member that is skipped has to be decompressed. */
        if (!context_may_continue(walk->context, error) ||
            !expansion_add(&walk->declared, member.stored.size, error)) {
            return false;
        }
        bool is_folder = archive_entry_filetype(entry) == AE_IFDIR;
        if (is_folder && !found->marker_folder && !path_is_ignored(member.path)) {
            found->marker_folder = path_marker_folder(member.path);
        }
        if (!is_folder && !path_is_ignored(member.path) && !visit(data, &member, &stop, error)) {
            return false;
        }
    }
    return true;
}

bool archive_walk(const struct context *context, struct stored_bytes stored,
                  uint64_t expanded_limit, member_visitor visit, void *data,
                  struct archive_findings *found, struct error *error)
{
    struct archive_reader walk = {
        .context = context,
        .decompressor = {.context = context, .stored = &stored},
        .utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL),
        .declared = {.limit = expanded_limit},
    };
    struct arena *arena = arena_scratch(context->arena);
    bool walked = (arena || FAIL_MEMORY(error)) && open_archive(arena, &walk, error) &&
                  visit_members(&walk, visit, data, found, error);
    arena_destroy(arena);
    if (walk.utf8) {
        freelocale(walk.utf8);
    }
    return walked;
}
