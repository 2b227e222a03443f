#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/buffer.h"
#include "core/base/timestamp.h"
#include "server/outbound/s3_client.h"
#include "server/outbound/xml_reply.h"
#include "server/runtime/files.h"

enum {
    /* One PUT may take 5 GB, but a smaller part is cheaper to send again. */
    PART_BYTES = 64 << 20,
    PART_LIMIT = 10000, /* S3's */
    ABORT_TIMEOUT_SECONDS = 5
};

/* A missing bucket is a wrong setting, not an absent object. */
static bool check_found(const struct s3_operation *operation, bool *found, struct error *error)
{
    bool is_absent =
        operation->reply.status == 404 && strcmp(operation->error_code, "NoSuchBucket") != 0;
    if (found) {
        *found = !is_absent;
    }
    return (found && is_absent) || s3_check_reply(operation, error);
}

bool s3_get(struct s3_client *client, const struct context *context, const char *url,
            uint64_t byte_limit, int file, bool *found, struct error *error)
{
    struct s3_operation operation;
    const struct call call = {.reply_file = &file, .reply_limit = byte_limit};
    bool ok = s3_begin(client, context, url, &operation, error) &&
              s3_send(&operation, call, "", error) && check_found(&operation, found, error);
    s3_end(&operation);
    lseek(file, 0, SEEK_SET);
    return ok;
}

bool s3_head(struct s3_client *client, const struct context *context, const char *url, bool *found,
             uint64_t *size, struct error *error)
{
    struct s3_operation operation;
    bool ok = s3_begin(client, context, url, &operation, error) &&
              s3_send(&operation, (struct call){.method = "HEAD"}, "", error) &&
              check_found(&operation, found, error);
    if (ok && size) {
        const char *length = call_reply_header(operation.http, "Content-Length");
        *size = length && operation.reply.status == 200 ? strtoull(length, NULL, 10) : 0;
    }
    s3_end(&operation);
    return ok;
}

bool s3_delete(struct s3_client *client, const struct context *context, const char *url,
               struct error *error)
{
    struct s3_operation operation;
    bool found;
    bool ok = s3_begin(client, context, url, &operation, error) &&
              s3_send(&operation, (struct call){.method = "DELETE"}, "", error) &&
              check_found(&operation, &found, error);
    s3_end(&operation);
    return ok;
}

/* `query` is NULL if there was no memory for it. */
static bool send_checked(struct s3_operation *operation, struct call call, const char *query,
                         struct error *error)
{
    return (query || FAIL_MEMORY(error)) && s3_send(operation, call, query, error) &&
           s3_check_reply(operation, error);
}

static bool put_parts(struct s3_operation *operation, const char *upload_id, int file,
                      uint64_t size, struct error *error)
{
    struct arena *arena = operation->context.arena;
    struct buffer parts = {.arena = arena};
    buffer_puts(&parts, "<CompleteMultipartUpload>");
    uint64_t part_bytes = MAX(PART_BYTES, size / PART_LIMIT + 1);
    for (uint64_t start = 0, number = 1; start < size; start += part_bytes, number++) {
        const struct call call = {
            .method = "PUT", .body_file = &file, .body_start = start, .body_limit = part_bytes};
        const char *query =
            arena_printf(arena, "?partNumber=%" PRIu64 "&uploadId=%s", number, upload_id);
        if (!send_checked(operation, call, query, error)) {
            return false;
        }
        const char *tag = call_reply_header(operation->http, "ETag");
        buffer_printf(&parts, "<Part><PartNumber>%" PRIu64 "</PartNumber><ETag>%s</ETag></Part>",
                      number, tag ? tag : "");
    }
    buffer_puts(&parts, "</CompleteMultipartUpload>");
    return send_checked(operation, (struct call){.body = buffer_text(&parts)},
                        parts.failed ? NULL : arena_printf(arena, "?uploadId=%s", upload_id),
                        error);
}

static bool put_multipart(struct s3_operation *operation, int file, uint64_t size,
                          struct error *error)
{
    struct arena *arena = operation->context.arena;
    if (!send_checked(operation, (struct call){.body = TEXT("")}, "?uploads=", error)) {
        return false;
    }
    const char *id =
        xml_reply_find(arena, operation->reply.body, "InitiateMultipartUploadResult", "UploadId");
    id = id ? url_escape(arena, id) : NULL;
    if (!id) {
        return FAIL_AS(error, ERROR_SYSTEM, "S3's reply has no UploadId");
    }
    if (put_parts(operation, id, file, size, error)) {
        return true;
    }
    /* S3 charges for the parts until the upload is aborted, so that is tried even after a cancel.
     */
    const struct call abort = {.method = "DELETE", .timeout_seconds = ABORT_TIMEOUT_SECONDS};
    struct error ignored;
    operation->context.cancelled = NULL;
    send_checked(operation, abort, arena_printf(arena, "?uploadId=%s", id), &ignored);
    return false;
}

bool s3_put(struct s3_client *client, const struct context *context, const char *url, int file,
            struct error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0) {
        return FAIL_ON_FILE(error, "read", "the file to send");
    }
    struct s3_operation operation;
    const struct call whole = {.method = "PUT", .body_file = &file};
    bool ok = s3_begin(client, context, url, &operation, error) &&
              (status.st_size > PART_BYTES
                   ? put_multipart(&operation, file, (uint64_t)status.st_size, error)
                   : send_checked(&operation, whole, "", error));
    s3_end(&operation);
    return ok;
}

struct s3_listing {
    struct arena *arena;
    const char *bucket;
    struct s3_object *objects;
    size_t count;
    size_t capacity;
    struct s3_object next;  /* the one being read */
    const char *page_token; /* escaped; NULL after the last page */
    bool is_listing;
};

static bool read_listing_element(void *data, const char *parent, const char *name, struct text text)
{
    struct s3_listing *listing = data;
    listing->is_listing |= strcmp(name, "ListBucketResult") == 0;
    if (strcmp(name, "NextContinuationToken") == 0 && text.size > 0) {
        listing->page_token = url_escape(listing->arena, text.data);
        return listing->page_token != NULL;
    }
    if (strcmp(name, "Contents") == 0 && listing->next.url) {
        if (!ARRAY_RESERVE(listing->arena, listing->objects, listing->capacity,
                           listing->count + 1)) {
            return false;
        }
        listing->objects[listing->count++] = listing->next;
        listing->next = (struct s3_object){0};
    }
    if (strcmp(parent, "Contents") != 0) {
        return true;
    }
    if (strcmp(name, "Key") == 0) {
        listing->next.url = arena_printf(listing->arena, "s3://%s/%s", listing->bucket, text.data);
        return listing->next.url != NULL;
    }
    if (strcmp(name, "Size") == 0) {
        listing->next.size = strtoull(text.data, NULL, 10);
    } else if (strcmp(name, "LastModified") == 0) {
        timestamp_parse(text, &listing->next.modified);
    }
    return true;
}

static bool list_pages(struct s3_operation *operation, const char *url, struct s3_listing *listing,
                       struct error *error)
{
    struct arena *arena = operation->context.arena;
    const char *slash = strchr(url + strlen("s3://"), '/');
    const char *prefix = url_escape(arena, slash ? slash + 1 : "");
    if (!prefix) {
        return FAIL_MEMORY(error);
    }
    memcpy(operation->object.path, "/", sizeof "/");
    do {
        const char *token = listing->page_token;
        const char *query =
            token
                ? arena_printf(arena, "?continuation-token=%s&list-type=2&prefix=%s", token, prefix)
                : arena_printf(arena, "?list-type=2&prefix=%s", prefix);
        listing->page_token = NULL;
        listing->is_listing = false;
        if (!send_checked(operation, (struct call){0}, query, error) ||
            !xml_reply_walk(arena, operation->reply.body, read_listing_element, listing, error)) {
            return false;
        }
        if (!listing->is_listing) {
            return FAIL_AS(error, ERROR_SYSTEM, "the reply is not a list of objects");
        }
    } while (listing->page_token);
    return true;
}

static int compare_urls(const void *a, const void *b)
{
    return strcmp(((const struct s3_object *)a)->url, ((const struct s3_object *)b)->url);
}

bool s3_list(struct s3_client *client, const struct context *context, const char *prefix,
             struct s3_object **objects, size_t *count, struct error *error)
{
    struct s3_operation operation;
    struct s3_listing listing = {context->arena, .bucket = operation.object.host};
    bool ok = s3_begin(client, context, prefix, &operation, error) &&
              list_pages(&operation, prefix, &listing, error);
    s3_end(&operation);
    /* Amazon's directory buckets, and some other servers, list in another order. */
    if (listing.count > 1) {
        qsort(listing.objects, listing.count, sizeof *listing.objects, compare_urls);
    }
    *objects = listing.objects;
    *count = listing.count;
    return ok;
}
