/* Logs runs to an MLflow tracking server, through its REST API. */
#pragma once

#include <jansson.h>

#include "server/outbound/call.h"

struct mlflow_settings {
    const char *url;        /* the operator's; may hold user:password for basic authentication */
    const char *experiment; /* created if it is absent */
    const char *token;      /* a bearer token, or NULL */
};

/* One attempt to log a stored run, with its `id` and times. Repeating it, even after a failure half
 * way, leaves one MLflow run with each value once. `link` is the report's absolute URL, or NULL;
 * `cancelled` may be NULL. */
bool mlflow_log_run(struct http_session *http, const struct mlflow_settings *settings,
                    const json_t *run, const char *link, const atomic_bool *cancelled,
                    struct error *error);
