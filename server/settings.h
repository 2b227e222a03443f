/* What the operator tells `assay serve`. Sizes are in bytes and durations in microseconds. */
#pragma once

#include "server/cli/flags.h"

#define DEFAULT_STATE_FOLDER "assay-state"

struct settings {
    const char *listen;
    const char *state;
    const char *database;
    const char *uploads;
    const char *data_root;
    const char *public_url; /* with no final slash */
    int64_t workers;
    int64_t cache_size;
    int64_t retention; /* 0: for ever */
    int64_t drain_time;
    int64_t lease;
    const char *log_level;

    const char *token_file;
    struct flag_list cors_origins;
    const char *tls_certificate;
    const char *tls_key;

    struct flag_list allowed_urls;
    const char *credentials_file;
    struct flag_list webhook_urls;
    const char *webhook_secret_file;
    const char *mlflow_url;
    const char *mlflow_experiment;

    int64_t max_body;
    int64_t max_upload;
    int64_t max_expanded;
    int64_t max_queue;
    int64_t max_connections;
    int64_t client_timeout;
    int64_t job_memory;
    int64_t total_memory;
    int64_t request_memory;
};

/* Reads the flags and fills in the defaults that depend on the machine. False means that the help
 * or an error was printed, and the command should return `*exit_code`. */
bool settings_read(struct arena *arena, int argc, char **argv, struct settings *settings,
                   int *exit_code);
