/* Turns a job's refs into sources. */
#pragma once

#include <jansson.h>

#include "core/input/source.h"

/* Where refs lead. */
struct ref_resolver {
    int data_root; /* a directory's descriptor, or -1 to refuse file: refs */
    /* Opens a sha256:, dataset:, http(s):// or s3:// ref as a regular file or a folder, whose
     * descriptor is then the caller's. NULL refuses such refs. */
    bool (*open)(void *user_data, const struct context *context, const char *ref, int *descriptor,
                 struct error *error);
    void *user_data;
    uint64_t expanded_limit; /* an input's bytes after decompression; 0 for the default */
};

#define REF_DEFAULT_EXPANDED_LIMIT (UINT64_C(32) << 30)

/* NULL if `ref` is well formed, else what was expected. Opens nothing. */
const char *ref_check(const json_t *ref);

/* The ref as messages show it: "inline", or without a URL's query, which may hold a signature. */
struct text ref_shown(const json_t *ref);

/* `role` names the input in messages, such as "dataset.truth". The source lives as long as the
 * context's arena and `ref`. */
bool ref_open(const struct context *context, const struct ref_resolver *resolver, const json_t *ref,
              const char *role, struct source **source, struct error *error);

/* A source over bytes that outlive it. */
bool source_of_bytes(const struct context *context, const char *name, struct text bytes,
                     struct source **source, struct error *error);
