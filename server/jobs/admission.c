#include "server/jobs/admission.h"

#include <sys/param.h>
#include <unistd.h>

#include "core/base/timestamp.h"
#include "core/input/data_root.h"
#include "server/jobs/ending.h"
#include "server/jobs/upload.h"

/* A job's size is a guess at the bytes that it will read, and only sets its turn. Each 10 MB puts
 * it a second further back, up to a bound: small jobs pass large ones, and none waits for ever. */
static const double BYTES_PER_MICROSECOND = 10;
static const double LONGEST_HANDICAP = 600.0 * MICROSECONDS_PER_SECOND;
static const double UNKNOWN_BYTES = 256 << 20;
static const double BYTES_TO_OPEN_A_FILE = 4096;

enum {
    LISTING_BYTES = 128 << 10, /* a folder whose names need more is of unknown size */
    FILES_MEASURED = 16
};

struct admission {
    struct resources *resources;
    struct validation *validation;
    struct error *error;
    const char **digests;
    size_t digest_count;
    size_t digest_capacity;
    double bytes;
};

/* A file that cannot be opened counts for nothing here: the job itself reports it. */
static struct stat status_of(int root, const char *path)
{
    int descriptor;
    struct stat status;
    struct error ignored;
    if (!path || !data_root_open(root, path, &descriptor, &status, &ignored)) {
        return (struct stat){0};
    }
    close(descriptor);
    return status;
}

static double folder_bytes(int root, const char *folder)
{
    const struct context context = {.arena = arena_create(LISTING_BYTES, NULL)};
    struct path_list files = {.arena = context.arena};
    struct error ignored;
    double bytes = UNKNOWN_BYTES;
    if (context.arena && data_root_list(&context, root, folder, &files, &ignored)) {
        const size_t count = files.count;
        const size_t measured = MIN(count, FILES_MEASURED);
        bytes = BYTES_TO_OPEN_A_FILE * (double)count;
        for (size_t i = 0; i < measured; i++) {
            const char *name = files.paths[i * count / measured].data;
            const off_t size =
                status_of(root, arena_printf(context.arena, "%s/%s", folder, name)).st_size;
            bytes += (double)size * (double)count / (double)measured;
        }
    }
    arena_destroy(context.arena);
    return bytes;
}

static void check_file(struct admission *admission, const char *path, const struct place *place)
{
    const int root = admission->resources->data_root;
    if (root < 0) {
        validation_error(
            admission->validation, place,
            "file: refs are refused, since this server has no --data-root; upload the file "
            "to /v1/datasets instead");
        return;
    }
    const struct stat status = status_of(root, path);
    admission->bytes += S_ISDIR(status.st_mode) ? folder_bytes(root, path) : (double)status.st_size;
}

static void check_url(struct admission *admission, const char *url, const struct place *place)
{
    struct error refusal;
    if (!allow_list_check(admission->resources->fetch.allowed, url, &refusal)) {
        if (refusal.kind == ERROR_MEMORY) {
            validation_out_of_memory(admission->validation);
        } else {
            validation_error(admission->validation, place, "%s", refusal.message);
        }
    }
    admission->bytes += UNKNOWN_BYTES;
}

/* A variant without its input has null values, and the rest of the job stands. */
static bool is_in_variant(const struct place *place)
{
    const struct place *section = place->parent->parent;
    return section && strcmp(section->key, "variants") == 0;
}

static bool pin_upload(struct admission *admission, json_t *holder, const char *key,
                       const struct place *place)
{
    struct arena *arena = admission->validation->arena;
    const char *ref = json_string_at(holder, key);
    struct dataset_record dataset;
    if (!upload_find(admission->resources->store, arena, ref, &dataset, admission->error)) {
        return false;
    }
    if (!dataset.digest && is_in_variant(place)) {
        json_t *missing = json_pack("{ss+}", "missing", "there is no upload ", ref);
        return json_object_set_new(holder, key, missing) == 0 || FAIL_MEMORY(admission->error);
    }
    if (!dataset.digest) {
        validation_error(admission->validation, place,
                         "there is no upload \"%.200s\"; POST the file to /v1/datasets first", ref);
        return true;
    }
    if (!ARRAY_RESERVE(arena, admission->digests, admission->digest_capacity,
                       admission->digest_count + 1) ||
        json_object_set_new(holder, key, json_sprintf("sha256:%s", dataset.digest)) != 0) {
        return FAIL_MEMORY(admission->error);
    }
    admission->digests[admission->digest_count++] = dataset.digest;
    admission->bytes += (double)dataset.bytes;
    return true;
}

static bool check_ref(void *data, json_t *holder, const char *key, const struct place *place)
{
    struct admission *admission = data;
    const char *ref = json_string_at(holder, key);
    if (!ref) {
        return true;
    }
    if (text_starts_with(text_of(ref), "file:")) {
        check_file(admission, ref + strlen("file:"), place);
        return true;
    }
    if (fetch_handles(ref)) {
        check_url(admission, ref, place);
        return true;
    }
    return pin_upload(admission, holder, key, place);
}

static bool describe_job(const struct admission *admission, const json_t *request,
                         struct new_job *job)
{
    struct buffer text = {.arena = admission->validation->arena};
    json_write(&text, request, 0);
    const double bytes = admission->bytes + (double)text.size;
    const double handicap = bytes / BYTES_PER_MICROSECOND;
    *job = (struct new_job){.request = buffer_text(&text),
                            .summary = summary_of_request(text.arena, request),
                            .digests = admission->digests,
                            .digest_count = admission->digest_count,
                            .is_small = bytes <= SMALL_JOB_BYTES,
                            .handicap = (int64_t)(MIN(handicap, LONGEST_HANDICAP)),
                            .queue_limit = admission->resources->settings->max_queue};
    return (!text.failed && job->summary.data) || FAIL_MEMORY(admission->error);
}

bool admission_check(struct resources *resources, json_t *request, struct validation *validation,
                     struct new_job *job, struct error *error)
{
    struct admission admission = {.resources = resources, .validation = validation, .error = error};
    if (job_parse(request, validation)) {
        if (!job_visit_refs(request, check_ref, &admission)) {
            return false;
        }
        if (json_is_object(json_object_get(request, "inference"))) {
            const struct infer_host host = {.allowed = resources->fetch.allowed,
                                            .credentials = resources->credentials};
            infer_check_request(&host, request, validation);
            admission.bytes += UNKNOWN_BYTES;
        }
    }
    if (validation->out_of_memory) {
        return FAIL_MEMORY(error);
    }
    return validation->count > 0 || describe_job(&admission, request, job);
}
