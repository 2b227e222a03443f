/* Reads and writes objects in S3. Each object is named by an s3://BUCKET/KEY URL.
 *
 * Every function is thread-safe, retries failures that may pass, and stops when the context is
 * cancelled. None checks the allow list. A refusal is ERROR_INPUT, with S3's error code and what to
 * do about it; a failure of the network or of S3 itself is ERROR_SYSTEM. */
#pragma once

#include <stdint.h>

#include "core/base/context.h"

/* The settings, with the temporary credentials and bucket regions that have been learnt so far. */
struct s3_client;

/* Reads the variables that AWS's own tools read, and makes no call. The client lives in the arena.
 * NULL when memory is short. */
struct s3_client *s3_client_create(struct arena *arena);

/* Replaces the contents of `file` with the object, and leaves the file at offset 0. An absent
 * object clears `*found`, or is an error if `found` is NULL. */
bool s3_get(struct s3_client *client, const struct context *context, const char *url,
            uint64_t byte_limit, int file, bool *found, struct error *error);

/* `size` may be NULL. */
bool s3_head(struct s3_client *client, const struct context *context, const char *url, bool *found,
             uint64_t *size, struct error *error);

/* Stores the whole of a regular file, in parts if it is large. The object appears whole or not at
 * all. */
bool s3_put(struct s3_client *client, const struct context *context, const char *url, int file,
            struct error *error);

/* An absent object is no error. */
bool s3_delete(struct s3_client *client, const struct context *context, const char *url,
               struct error *error);

struct s3_object {
    const char *url;
    uint64_t size;
    int64_t modified; /* a timestamp */
};

/* The objects whose URLs start with `prefix`, in bytewise order, in the context's arena. */
bool s3_list(struct s3_client *client, const struct context *context, const char *prefix,
             struct s3_object **objects, size_t *count, struct error *error);
