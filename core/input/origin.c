#include "core/input/origin.h"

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

struct origin origin_of_file(int descriptor, const struct stat *status)
{
    return (struct origin){
        .descriptor = descriptor, .size = (uint64_t)status->st_size, .modified = status->st_mtim};
}

bool origin_is_unchanged(const struct origin *origin)
{
    struct stat status;
    return origin->descriptor < 0 ||
           (fstat(origin->descriptor, &status) == 0 && (uint64_t)status.st_size == origin->size &&
            status.st_mtim.tv_sec == origin->modified.tv_sec &&
            status.st_mtim.tv_nsec == origin->modified.tv_nsec);
}

bool origin_read(struct origin *origin, void *buffer, size_t capacity, size_t *size,
                 struct error *error)
{
    ssize_t got;
    if (origin->archive) {
        got = archive_read_data(origin->archive, buffer, capacity);
        if (got < 0) {
            return explain_archive_failure(origin->archive, error);
        }
    } else if (origin->descriptor >= 0) {
        got =
            TEMP_FAILURE_RETRY(pread(origin->descriptor, buffer, capacity, (off_t)origin->offset));
        if (got < 0) {
            return FAIL_AS(error, ERROR_SYSTEM, "cannot be read: %s", strerror(errno));
        }
    } else {
        uint64_t left = origin->offset < origin->size ? origin->size - origin->offset : 0;
        got = (ssize_t)(MIN(left, capacity));
        if (got) {
            memcpy(buffer, origin->bytes + origin->offset, (size_t)got);
        }
    }
    *size = (size_t)got;
    origin->offset += *size;
    return true;
}

bool origin_hash_rest(const struct context *context, struct origin *origin, struct hasher *hasher,
                      struct error *error)
{
    char block[32 << 10];
    size_t size;
    do {
        if (!context_may_continue(context, error) ||
            !origin_read(origin, block, sizeof block, &size, error)) {
            return false;
        }
        hasher_add(hasher, block, size);
    } while (size);
    return true;
}

bool origin_digest(const struct context *context, struct origin origin, struct digest *digest,
                   struct error *error)
{
    struct hasher *hasher = hasher_start();
    if (!hasher) {
        return FAIL_MEMORY(error);
    }
    bool hashed = origin_hash_rest(context, &origin, hasher, error);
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
