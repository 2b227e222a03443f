#include "server/runtime/files.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/buffer.h"

enum {
    SMALL_FILE_LIMIT = 1 << 20
};

bool file_write_all(int descriptor, struct text bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t count = write(descriptor, bytes.data + done, bytes.size - done);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool file_copy(int source, int destination)
{
    off_t offset = 0;
    ssize_t count;
    do {
        count = sendfile(destination, source, &offset, 1 << 30);
    } while (count > 0);
    return count == 0;
}

struct text file_without_mark(struct text bytes)
{
    static const char mark[] = "\xEF\xBB\xBF";
    const size_t skipped = text_starts_with(bytes, mark) ? strlen(mark) : 0;
    return (struct text){bytes.data + skipped, bytes.size - skipped};
}

bool file_read_rest(struct arena *arena, int descriptor, const char *path, size_t limit,
                    struct text *bytes, struct error *error)
{
    struct buffer out = {.arena = arena};
    char block[16 << 10];
    for (ssize_t count; (count = read(descriptor, block, sizeof block)) != 0;) {
        if (count < 0) {
            return FAIL_ON_FILE(error, "read", path);
        }
        if (out.size + (size_t)count > limit) {
            return FAIL_AS(error, ERROR_LIMIT, "%s is larger than %zu MiB", path, limit >> 20);
        }
        buffer_append(&out, (struct text){block, (size_t)count});
        if (out.failed) {
            return FAIL_MEMORY(error);
        }
    }
    *bytes = buffer_text(&out);
    return true;
}

bool file_read(struct arena *arena, const char *path, size_t limit, struct text *bytes,
               struct error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return FAIL_ON_FILE(error, "read", path);
    }
    const bool ok = file_read_rest(arena, descriptor, path, limit, bytes, error);
    close(descriptor);
    return ok;
}

bool file_read_small(struct arena *arena, const char *path, struct text *text, struct error *error)
{
    if (!file_read(arena, path, SMALL_FILE_LIMIT, text, error)) {
        return false;
    }
    *text = file_without_mark(*text);
    return true;
}

bool file_sync(const char *path, struct error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return FAIL_ON_FILE(error, "open", path);
    }
    const bool ok = fsync(descriptor) == 0 || FAIL_ON_FILE(error, "write", path);
    close(descriptor);
    return ok;
}

bool folder_create(struct arena *arena, const char *path, struct error *error)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char *prefix = text_copy(arena, text_between(path, end)).data;
        if (!prefix) {
            return FAIL_MEMORY(error);
        }
        if (mkdir(prefix, ACCESSPERMS) != 0 && errno != EEXIST) {
            return FAIL_ON_FILE(error, "create", prefix);
        }
    }
    return true;
}
