/* The settings and the state of one `assay run` command. */
#pragma once

#include <uuid/uuid.h>

#include "core/job/job.h"
#include "server/cli/flags.h"

enum output_kind {
    OUTPUT_RUN,
    OUTPUT_JUNIT,
    OUTPUT_SUMMARY,
    OUTPUT_REPORT,
    OUTPUT_HISTORY,
    OUTPUT_KIND_COUNT
};

struct run_settings {
    const char *job_path;
    const char *data_root;
    const char *model_version;
    struct flag_list tags;
    const char *policy_path;
    const char *compare_to;
    bool dry_run;

    bool json;
    bool details;
    const char *output_paths[OUTPUT_KIND_COUNT];

    const char *server;
    const char *token;
    const char *token_file;
    const char *promote;

    int64_t workers;
    int64_t memory_limit;
    struct flag_list allowed_urls;
    int64_t download_limit;
    const char *credentials_file;
    const char *predictions_folder;
};

/* Every JSON value here belongs to the context's arena. */
struct run_state {
    const struct run_settings *settings;
    struct context context;
    char id[UUID_STR_LEN]; /* a local run's id, or a submission's idempotency key */
    json_t *request;
    const struct job *job; /* NULL if the server must first merge it with a policy */
    json_t *champion;      /* the saved run of --compare-to, or NULL */
    const char *data_root_path;
    int data_root;

    json_t *run;         /* for a dry run, its reply */
    json_t *shown_run;   /* the same, with uploads under their local names */
    json_t *local_names; /* see local_names.h; NULL without a server */
    json_t *samples;     /* may be NULL */
    struct text history; /* the server's CSV; with no data, this run alone */
    json_t *problem;     /* why the job was refused, as problem details, or NULL */
    bool is_promoted;
    struct error promotion_error; /* why a run that passed was not promoted */
    const char *hint;             /* a last line for the reader, or NULL */
};

/* Reads the job file, applies the flags that change it, checks it and opens the data root. */
bool job_file_load(struct run_state *state, struct error *error);

/* False, with the state's problem set, if the validation found any errors. */
bool job_file_check(struct run_state *state, const struct validation *validation,
                    struct error *error);

/* Each sets the state's run, and is false if there is none. */
bool local_run(struct run_state *state, struct error *error);
bool remote_run(struct run_state *state, struct error *error);
