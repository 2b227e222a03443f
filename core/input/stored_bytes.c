#include "core/input/stored_bytes.h"

#include <archive.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

bool explain_archive_failure(struct archive *archive, struct error *error)
{
    const char *cause = archive_error_string(archive);
    if (archive_errno(archive) == ENOMEM) {
        return FAIL_MEMORY(error);
    }
    return FAIL_DAMAGED(error, cause ? cause : "unreadable");
}

struct stored_bytes stored_bytes_in_file(int descriptor, const struct stat *status)
{
    return (struct stored_bytes){
        .descriptor = descriptor, .size = (uint64_t)status->st_size, .modified = status->st_mtim};
}

bool stored_bytes_are_unchanged(const struct stored_bytes *stored)
{
    struct stat status;
    return stored->descriptor < 0 ||
           (fstat(stored->descriptor, &status) == 0 && (uint64_t)status.st_size == stored->size &&
            status.st_mtim.tv_sec == stored->modified.tv_sec &&
            status.st_mtim.tv_nsec == stored->modified.tv_nsec);
}

bool stored_bytes_read(struct stored_bytes *stored, void *buffer, size_t capacity, size_t *size,
                       struct error *error)
{
    ssize_t got;
    if (stored->archive) {
        got = archive_read_data(stored->archive, buffer, capacity);
        if (got < 0) {
            return explain_archive_failure(stored->archive, error);
        }
    } else if (stored->descriptor >= 0) {
        got =
            TEMP_FAILURE_RETRY(pread(stored->descriptor, buffer, capacity, (off_t)stored->offset));
        if (got < 0) {
            return FAIL_AS(error, ERROR_SYSTEM, "cannot be read: %s", strerror(errno));
        }
    } else {
        uint64_t left = stored->offset < stored->size ? stored->size - stored->offset : 0;
        got = (ssize_t)(MIN(left, capacity));
        if (got) {
            memcpy(buffer, stored->bytes + stored->offset, (size_t)got);
        }
    }
    *size = (size_t)got;
    stored->offset += *size;
    return true;
}

bool stored_bytes_hash_rest(const struct context *context, struct stored_bytes *stored,
                            struct hasher *hasher, struct error *error)
{
    char block[32 << 10];
    size_t size;
    do {
        if (!context_may_continue(context, error) ||
            !stored_bytes_read(stored, block, sizeof block, &size, error)) {
            return false;
        }
        hasher_add(hasher, block, size);
    } while (size);
    return true;
}

bool stored_bytes_digest(const struct context *context, struct stored_bytes stored,
                         struct digest *digest, struct error *error)
{
    struct hasher *hasher = hasher_start();
    if (!hasher) {
        return FAIL_MEMORY(error);
    }
    bool hashed = stored_bytes_hash_rest(context, &stored, hasher, error);
    hasher_finish(hasher, digest);
    return hashed;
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
