#include "core/input/unpacker.h"

#include <archive.h>
#include <stdio.h>

#include "core/input/gunzip.h"

enum {
    BLOCK_BYTES = 128 << 10
};

/* Leaves `unused` empty only at the origin's end. */
static bool refill(struct unpacker *unpacker, struct error *error)
{
    if (unpacker->unused.size) {
        return true;
    }
    size_t size;
    if (!context_may_continue(unpacker->context, error) ||
        !origin_read(unpacker->origin, unpacker->block, unpacker->block_size, &size, error)) {
        return false;
    }
    if (unpacker->hasher) {
        hasher_add(unpacker->hasher, unpacker->block, size);
    }
    unpacker->unused = (struct text){unpacker->block, size};
    return true;
}

/* Some bytes, or none at the end. */
static bool next_bytes(struct unpacker *unpacker, struct text *bytes, struct error *error)
{
    bool is_at_end;
    do {
        if (!refill(unpacker, error)) {
            return false;
        }
        is_at_end = unpacker->unused.size == 0;
        if (!unpacker->gunzip) {
            *bytes = unpacker->unused;
            unpacker->unused.size = 0;
        } else if (!gunzip_step(unpacker->gunzip, &unpacker->unused, bytes, error)) {
            return false;
        }
    } while (!bytes->size && !is_at_end);
    return true;
}

static la_ssize_t read_block(struct archive *archive, void *data, const void **block)
{
    (void)archive;
    struct unpacker *unpacker = data;
    struct text bytes;
    if (unpacker->read_failed || !next_bytes(unpacker, &bytes, &unpacker->read_error)) {
        unpacker->read_failed = true;
        return ARCHIVE_FATAL;
    }
    *block = bytes.data;
    return (la_ssize_t)bytes.size;
}

static la_int64_t seek_to(struct archive *archive, void *data, la_int64_t offset, int whence)
{
    (void)archive;
    struct unpacker *unpacker = data;
    struct origin *origin = unpacker->origin;
    uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? origin->offset : origin->size;
    uint64_t target = base + (uint64_t)offset;
    if (target > INT64_MAX) {
        return ARCHIVE_FATAL;
    }
    origin->offset = target;
    unpacker->unused.size = 0;
    return (la_int64_t)target;
}

static void close_archive(void *archive)
{
    archive_read_free(archive);
}

/* The gzip filter is left with gzip that lies directly within other compression. */
static int support_streams(struct archive *archive)
{
    return archive_read_support_filter_gzip(archive) | archive_read_support_filter_zstd(archive) |
           archive_read_support_format_empty(archive) | archive_read_support_format_raw(archive);
}

/* A tar is read past its end mark, so that joined ones are whole and a checksum after it is met.
 * A zip is read by its directory, so that one cut short cannot pass for a smaller one. */
static int support_archives(struct archive *archive, bool can_seek)
{
    int status = archive_read_support_format_tar(archive);
    status |= archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    if (can_seek) {
        status |= archive_read_support_format_zip_seekable(archive) |
                  archive_read_set_seek_callback(archive, seek_to);
    }
    return status;
}

bool unpacker_open(struct arena *arena, struct unpacker *unpacker, bool archives,
                   struct error *error)
{
    uint64_t size = unpacker->origin->size;
    unpacker->block_size = size && size < BLOCK_BYTES ? size : BLOCK_BYTES;
    unpacker->block = arena_alloc(arena, unpacker->block_size, 1);
    struct archive *archive = unpacker->archive = archive_read_new();
    if (!archive || !arena_defer(arena, close_archive, archive) || !unpacker->block) {
        return FAIL_MEMORY(error);
    }
    if (!refill(unpacker, error)) {
        return false;
    }
    if (is_gzip(unpacker->unused)) {
        unpacker->gunzip = gunzip_create(arena);
        if (!unpacker->gunzip) {
            return FAIL_MEMORY(error);
        }
    }
    if (support_streams(archive) != ARCHIVE_OK ||
        (archives && support_archives(archive, !unpacker->gunzip) != ARCHIVE_OK)) {
        return FAIL_MEMORY(error);
    }
    return archive_read_open(archive, unpacker, NULL, read_block, NULL) == ARCHIVE_OK ||
           unpacker_fail(unpacker, error);
}

bool unpacker_is_decompressing(const struct unpacker *unpacker)
{
    return unpacker->gunzip || archive_filter_code(unpacker->archive, 0) != ARCHIVE_FILTER_NONE;
}

bool unpacker_fail(const struct unpacker *unpacker, struct error *error)
{
    if (unpacker->read_failed) {
        return FAIL_AS(error, unpacker->read_error.kind, "%s", unpacker->read_error.message);
    }
    return explain_archive_failure(unpacker->archive, error);
}
