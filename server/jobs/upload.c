#include "server/jobs/upload.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/runtime/files.h"

struct upload {
    struct store *store;
    char *path;
    int descriptor;
    bool is_ours; /* the file at `path` is this upload's to remove */
    struct hasher *hasher;
    int64_t bytes;
    char hex[DIGEST_HEX_SIZE];
};

static void release(void *data)
{
    struct upload *upload = data;
    if (upload->hasher) {
        hasher_finish(upload->hasher, NULL);
    }
    if (upload->descriptor >= 0) {
        close(upload->descriptor);
    }
    if (upload->is_ours) {
        unlink(upload->path);
    }
}

static struct upload *create(struct store *store, struct arena *arena, char *path)
{
    struct upload *upload = path ? ARENA_NEW(arena, struct upload, 1) : NULL;
    if (!upload) {
        return NULL;
    }
    *upload =
        (struct upload){.store = store, .path = path, .descriptor = -1, .hasher = hasher_start()};
    return arena_defer(arena, release, upload) && upload->hasher ? upload : NULL;
}

struct upload *upload_start(struct store *store, struct arena *arena, struct error *error)
{
    char *path = arena_printf(arena, "%s/upload-XXXXXX", store_temporary_folder(store));
    struct upload *upload = create(store, arena, path);
    if (!upload) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    upload->descriptor = mkostemp(path, O_CLOEXEC);
    upload->is_ours = upload->descriptor >= 0;
    if (!upload->is_ours) {
        (void)FAIL_ON_FILE(error, "create", "a file for the upload");
        return NULL;
    }
    return upload;
}

static void measure(struct upload *upload, struct text bytes)
{
    hasher_add(upload->hasher, bytes.data, bytes.size);
    upload->bytes += (int64_t)bytes.size;
}

bool upload_write(struct upload *upload, struct text bytes, struct error *error)
{
    measure(upload, bytes);
    return file_write_all(upload->descriptor, bytes) || FAIL_ON_FILE(error, "write", "the upload");
}

static bool keep(struct upload *upload, const char *job, struct dataset_record *dataset,
                 struct error *error)
{
    struct digest digest;
    hasher_finish(upload->hasher, &digest);
    upload->hasher = NULL;
    digest_to_hex(&digest, upload->hex);
    dataset->digest = upload->hex;
    dataset->bytes = upload->bytes;
    if (!store_add_dataset(upload->store, upload->path, dataset, job, error)) {
        return false;
    }
    upload->is_ours = false;
    return true;
}

bool upload_keep(struct upload *upload, const char *name, struct dataset_record *dataset,
                 struct error *error)
{
    *dataset = (struct dataset_record){.name = name};
    return keep(upload, NULL, dataset, error);
}

static bool measure_file(struct upload *upload, struct error *error)
{
    upload->descriptor = open(upload->path, O_RDONLY | O_CLOEXEC);
    char block[1 << 16];
    ssize_t count;
    while ((count = read(upload->descriptor, block, sizeof block)) > 0) {
        measure(upload, (struct text){block, (size_t)count});
    }
    const bool ok = count == 0 || FAIL_ON_FILE(error, "read", "the predictions");
    /* A job may keep hundreds of files, so none stays open until its arena goes. */
    close(upload->descriptor);
    upload->descriptor = -1;
    return ok;
}

bool upload_adopt(struct store *store, struct arena *arena, const char *path, const char *job,
                  const char **ref, struct error *error)
{
    struct upload *upload = create(store, arena, arena_printf(arena, "%s", path));
    if (!upload) {
        return FAIL_MEMORY(error);
    }
    struct dataset_record dataset = {0};
    if (!measure_file(upload, error) || !keep(upload, job, &dataset, error)) {
        return false;
    }
    *ref = arena_printf(arena, "sha256:%s", dataset.digest);
    return *ref || FAIL_MEMORY(error);
}

struct dataset_key upload_key(const char *ref, char hex[DIGEST_HEX_SIZE])
{
    if (text_starts_with(text_of(ref), "dataset:")) {
        return (struct dataset_key){.name = ref + strlen("dataset:")};
    }
    const char *digits = text_starts_with(text_of(ref), "sha256:") ? ref + strlen("sha256:") : ref;
    const size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (length != DIGEST_HEX_SIZE - 1 || digits[length]) {
        return (struct dataset_key){.name = ref};
    }
    for (size_t i = 0; i <= length; i++) {
        hex[i] = (char)tolower((unsigned char)digits[i]);
    }
    return (struct dataset_key){.digest = hex};
}

bool upload_find(struct store *store, struct arena *arena, const char *ref,
                 struct dataset_record *dataset, struct error *error)
{
    char hex[DIGEST_HEX_SIZE];
    return store_find_dataset(store, arena, upload_key(ref, hex), dataset, error);
}
