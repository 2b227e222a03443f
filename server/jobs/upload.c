#include "server/jobs/upload.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/input/upload_ref.h"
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

static bool open_file(struct upload *upload, struct error *error)
{
    upload->descriptor = mkostemp(upload->path, O_CLOEXEC);
    upload->is_ours = upload->descriptor >= 0;
    return upload->is_ours || FAIL_ON_FILE(error, "create", "a file for the upload");
}

struct upload *upload_start(struct store *store, struct arena *arena, struct error *error)
{
    char *path = arena_printf(arena, "%s/upload-XXXXXX", store_temporary_folder(store));
    struct upload *upload = path ? ARENA_NEW(arena, struct upload, 1) : NULL;
    if (upload) {
        *upload = (struct upload){
            .store = store, .path = path, .descriptor = -1, .hasher = hasher_start()};
    }
    const bool is_made = upload && arena_defer(arena, release, upload) && upload->hasher;
    return (is_made ? open_file(upload, error) : FAIL_MEMORY(error)) ? upload : NULL;
}

bool upload_write(struct upload *upload, struct text bytes, struct error *error)
{
    hasher_add(upload->hasher, bytes.data, bytes.size);
    upload->bytes += (int64_t)bytes.size;
    return file_write_all(upload->descriptor, bytes) || FAIL_ON_FILE(error, "write", "the upload");
}

bool upload_keep(struct upload *upload, struct upload_owner owner, const char *name,
                 struct dataset_record *dataset, struct error *error)
{
    struct digest digest;
    hasher_finish(upload->hasher, &digest);
    upload->hasher = NULL;
    digest_to_hex(&digest, upload->hex);
    *dataset = (struct dataset_record){.digest = upload->hex, .name = name, .bytes = upload->bytes};
    upload->is_ours = !store_add_dataset(upload->store, upload->path, owner, dataset, NULL, error);
    return !upload->is_ours;
}

bool upload_adopt(struct store *store, const struct context *context, const char *path,
                  const char *job, const char **ref, struct error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return FAIL_ON_FILE(error, "open", "the predictions");
    }
    struct upload_ref name;
    struct dataset_record dataset = {.digest = name.text + strlen(UPLOAD_SCHEME),
                                     .bytes = lseek(descriptor, 0, SEEK_END)};
    const bool is_hashed = upload_ref_of_file(context, descriptor, &name, error);
    close(descriptor);
    if (!is_hashed) {
        return false;
    }
    *ref = text_copy(context->arena, text_of(name.text)).data;
    /* The store may take the file and then fail, so it is given a second link to it. */
    const char *linked = arena_printf(context->arena, "%s.kept", path);
    if (!*ref || !linked) {
        return FAIL_MEMORY(error);
    }
    const bool ok =
        (link(path, linked) == 0 || FAIL_ON_FILE(error, "keep", "the predictions")) &&
        store_add_dataset(store, linked, (struct upload_owner){0}, &dataset, job, error);
    unlink(linked);
    return ok;
}

struct dataset_key upload_key(struct upload_owner owner, const char *ref, char hex[DIGEST_HEX_SIZE])
{
    if (text_starts_with(text_of(ref), "dataset:")) {
        return (struct dataset_key){.owner = owner, .name = ref + strlen("dataset:")};
    }
    const char *digits = text_starts_with(text_of(ref), "sha256:") ? ref + strlen("sha256:") : ref;
    const size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (length != DIGEST_HEX_SIZE - 1 || digits[length]) {
        return (struct dataset_key){.owner = owner, .name = ref};
    }
    for (size_t i = 0; i <= length; i++) {
        hex[i] = (char)ascii_lower(digits[i]);
    }
    return (struct dataset_key){.owner = owner, .digest = hex};
}

bool upload_find(struct store *store, struct arena *arena, struct upload_owner owner,
                 const char *ref, struct dataset_record *dataset, struct error *error)
{
    char hex[DIGEST_HEX_SIZE];
    return store_find_dataset(store, arena, upload_key(owner, ref, hex), dataset, error);
}
