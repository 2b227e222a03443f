#include "core/input/origin.h"

#include <archive.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 128 << 10
};

static bool fail_archive(struct archive *archive, struct error *error)
{
    const char *cause = archive_error_string(archive);
    if (archive_errno(archive) == ENOMEM) {
        return FAIL_MEMORY(error);
    }
    return FAIL(error, "the compressed or archived data is damaged or cut short (%s)",
                cause ? cause : "unreadable");
}

bool origin_read(struct origin *origin, void *buffer, size_t capacity, size_t *size,
                 struct error *error)
{
    ssize_t got;
    if (origin->archive) {
        got = archive_read_data(origin->archive, buffer, capacity);
        if (got < 0) {
            return fail_archive(origin->archive, error);
        }
    } else if (origin->descriptor >= 0) {
        got =
            TEMP_FAILURE_RETRY(pread(origin->descriptor, buffer, capacity, (off_t)origin->offset));
        if (got < 0) {
            return FAIL_AS(error, ERROR_SYSTEM, "cannot be read: %s", strerror(errno));
        }
    } else {
        uint64_t left = origin->offset < origin->size ? origin->size - origin->offset : 0;
        got = (ssize_t)(left < capacity ? left : capacity);
        if (got) {
            memcpy(buffer, origin->bytes + origin->offset, (size_t)got);
        }
    }
    *size = (size_t)got;
    origin->offset += *size;
    return true;
}

bool origin_hash_rest(const struct work *work, struct origin *origin, struct hasher *hasher,
                      struct error *error)
{
    char block[32 << 10];
    size_t size;
    do {
        if (!work_continues(work, error) ||
            !origin_read(origin, block, sizeof block, &size, error)) {
            return false;
        }
        hasher_add(hasher, block, size);
    } while (size);
    return true;
}

bool origin_digest(const struct work *work, struct origin origin, struct digest *digest,
                   struct error *error)
{
    struct hasher *hasher = hasher_start();
    if (!hasher) {
        return FAIL_MEMORY(error);
    }
    bool hashed = origin_hash_rest(work, &origin, hasher, error);
    hasher_finish(hasher, digest);
    return hashed;
}

static la_ssize_t read_block(struct archive *archive, void *data, const void **block)
{
    (void)archive;
    struct unpacker *unpacker = data;
    size_t size;
    if (!origin_read(unpacker->origin, unpacker->block, unpacker->block_size, &size,
                     &unpacker->origin_error)) {
        unpacker->origin_failed = true;
        return ARCHIVE_FATAL;
    }
    if (unpacker->hasher) {
        hasher_add(unpacker->hasher, unpacker->block, size);
    }
    *block = unpacker->block;
    return (la_ssize_t)size;
}

static la_int64_t seek_to(struct archive *archive, void *data, la_int64_t offset, int whence)
{
    (void)archive;
    struct origin *origin = ((struct unpacker *)data)->origin;
    uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? origin->offset : origin->size;
    uint64_t target = base + (uint64_t)offset;
    if (target > INT64_MAX) {
        return ARCHIVE_FATAL;
    }
    origin->offset = target;
    return (la_int64_t)target;
}

static void close_archive(void *archive)
{
    archive_read_free(archive);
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
    int status =
        archive_read_support_filter_gzip(archive) | archive_read_support_filter_zstd(archive) |
        archive_read_support_format_empty(archive) | archive_read_support_format_raw(archive);
    if (archives) {
        /* A zip is read by its directory, so that one cut short cannot pass for a smaller one. */
        status |= archive_read_support_format_tar(archive) |
                  archive_read_support_format_zip_seekable(archive) |
                  archive_read_set_seek_callback(archive, seek_to);
    }
    if (status != ARCHIVE_OK) {
        return FAIL_MEMORY(error);
    }
    return archive_read_open(archive, unpacker, NULL, read_block, NULL) == ARCHIVE_OK ||
           unpacker_fail(unpacker, error);
}

bool unpacker_fail(const struct unpacker *unpacker, struct error *error)
{
    if (unpacker->origin_failed) {
        return FAIL_AS(error, unpacker->origin_error.kind, "%s", unpacker->origin_error.message);
    }
    return fail_archive(unpacker->archive, error);
}

bool expansion_add(struct expansion *expansion, uint64_t bytes, struct error *error)
{
    if (atomic_fetch_add(&expansion->bytes, bytes) + bytes > expansion->limit) {
        return FAIL_AS(error, ERROR_LIMIT,
                       "it holds more than %" PRIu64 " bytes when decompressed, which is the limit",
                       expansion->limit);
    }
    return true;
}
