/* Makes a job's predictions: reads the images, transforms them, calls the model and keeps what it
 * answered. */
#pragma once

#include "core/job/inference.h"

struct allow_list;

/* The secrets that jobs may name, from the file of --credentials-file: one a line,
 * `NAME URL_PREFIX TOKEN` for a bearer token or `NAME URL_PREFIX Header: value`. A secret is sent
 * only to URLs under its prefix. Read-only once loaded. */
struct credentials;

/* Errors name the line and never quote it. */
bool credentials_load(struct arena *arena, const char *path, const struct credentials **credentials,
                      struct error *error);

struct infer_host {
    const struct allow_list *allowed;
    const struct credentials *credentials; /* NULL: none */
    const char *temporary_folder;          /* where files are written before they are kept */
    /* Keeps the finished file at `path` as a dataset and gives its ref, in the context's arena. It
     * may move the file; whatever is still at `path` afterwards is removed. */
    bool (*keep)(void *user_data, const struct context *context, const char *path, const char **ref,
                 struct error *error);
    void *user_data;
};

/* For submission: adds a validation error if the valid `request` has an `inference` whose URL is
 * not allowed, or whose credential is unknown or is not for that URL. */
void infer_check_request(const struct infer_host *host, const json_t *request,
                         struct validation *validation);

/* What job_host.infer calls. */
bool infer_run(const struct infer_host *host, const struct context *context,
               const struct inference_request *request, struct inference_result *result,
               struct error *error);
