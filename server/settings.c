#include "server/settings.h"

#include <sys/param.h>

#include "core/base/timestamp.h"
#include "server/cli/terminal.h"
#include "server/runtime/machine.h"

enum {
    LEAST_UNCOUNTED_BYTES = 96 << 20
};

#define FLAG(flag_name, flag_type, member, ...)                                                    \
    {                                                                                              \
        .name = (flag_name), .type = (flag_type), .offset = offsetof(struct settings, member),     \
        __VA_ARGS__                                                                                \
    }

static const struct flag flags[] = {
    FLAG("listen", FLAG_TEXT, listen, .value_name = "HOST:PORT", .fallback = "127.0.0.1:8080",
         .help = "Where to listen. Beyond loopback it needs --token-file; port 0 picks a free one"),
    FLAG("state", FLAG_TEXT, state, .value_name = "DIR", .fallback = DEFAULT_STATE_FOLDER,
         .help = "The folder of the database and the uploads; with --database, only scratch files"),
    FLAG("database", FLAG_TEXT, database, .value_name = "URL",
         .help = "Keep jobs and runs in this PostgreSQL database, which several servers may share"),
    FLAG("uploads", FLAG_TEXT, uploads, .value_name = "PLACE",
         .help = "With --database: the shared folder or s3://BUCKET/PREFIX that holds the uploads"),
    FLAG("data-root", FLAG_TEXT, data_root, .value_name = "DIR",
         .help = "The folder that file: refs may read. Without it they are refused"),
    FLAG("workers", FLAG_INTEGER, workers, .max = 1024,
         .help = "Jobs that run at once, beside a few quick ones; 0 runs none (default: one "
                 "a core)"),
    FLAG("cache-size", FLAG_BYTES, cache_size, .fallback = "4GiB",
         .help = "Disk space in --state for copies of uploads from S3; 0 keeps none"),
    FLAG("retention", FLAG_DURATION, retention,
         .help = "Delete runs this long after they end, unless an alias points to them "
                 "(default: never)"),
    FLAG("drain-time", FLAG_DURATION, drain_time, .fallback = "20s",
         .help = "How long running jobs may go on after SIGTERM, before they are queued again"),
    FLAG("lease", FLAG_DURATION, lease, .fallback = "15s", .min = MICROSECONDS_PER_SECOND,
         .max = MICROSECONDS_PER_HOUR / 2, .help = "How long a silent server keeps its jobs"),
    FLAG("log-level", FLAG_TEXT, log_level, .value_name = "LEVEL", .fallback = "info",
         .help = "info, warning or error. Requests are logged at info"),
    FLAG("public-url", FLAG_TEXT, public_url, .value_name = "URL",
         .help = "Where users reach this server, for the links in webhooks and MLflow"),

    FLAG("token-file", FLAG_TEXT, token_file, .heading = "Access", .value_name = "FILE",
         .help = "Bearer tokens, one a line; \"TOKEN read-only\" for one that may not write"),
    FLAG("cors-origin", FLAG_LIST, cors_origins, .value_name = "ORIGIN",
         .help = "A web origin, such as https://dashboard.example.com, that may call the API"),
    FLAG("tls-certificate", FLAG_TEXT, tls_certificate, .value_name = "FILE",
         .help = "Serve HTTPS with this PEM certificate chain"),
    FLAG("tls-key", FLAG_TEXT, tls_key, .value_name = "FILE", .help = "The certificate's PEM key"),

    FLAG("allow-url", FLAG_LIST, allowed_urls, .heading = "Calling out", .value_name = "PREFIX",
         .help = "An http(s):// or s3:// prefix beneath which jobs may fetch data or call a model"),
    FLAG("credentials-file", FLAG_TEXT, credentials_file, .value_name = "FILE",
         .help = "Secrets that jobs name to call a model: \"NAME URL_PREFIX TOKEN\", one a line"),
    FLAG("webhook-url", FLAG_LIST, webhook_urls, .value_name = "URL",
         .help = "Post each job here when it ends"),
    FLAG("webhook-secret-file", FLAG_TEXT, webhook_secret_file, .value_name = "FILE",
         .help = "The secret that signs webhooks: whsec_ and the base64 of 24 to 64 bytes"),
    FLAG("mlflow-url", FLAG_TEXT, mlflow_url, .value_name = "URL",
         .help = "Log each run to this tracking server, with MLFLOW_TRACKING_TOKEN if that is set"),
    FLAG("mlflow-experiment", FLAG_TEXT, mlflow_experiment, .value_name = "NAME",
         .fallback = "assay", .help = "The experiment that holds the runs"),

    FLAG("max-body", FLAG_BYTES, max_body, .heading = "Limits", .fallback = "32MiB", .min = 1024,
         .max = 512 << 20, .help = "A job, with its inline data"),
    FLAG("max-upload", FLAG_BYTES, max_upload, .fallback = "16GiB", .min = 1,
         .help = "One upload or download"),
    FLAG("max-expanded", FLAG_BYTES, max_expanded, .fallback = "32GiB", .min = 1,
         .help = "One input after decompression"),
    FLAG("max-queue", FLAG_INTEGER, max_queue, .fallback = "100000", .min = 1,
         .help = "Jobs waiting to run"),
    FLAG("max-connections", FLAG_INTEGER, max_connections, .fallback = "4096", .min = 16,
         .max = 1000000, .help = "Open connections; three quarters of them may wait for jobs"),
    FLAG("client-timeout", FLAG_DURATION, client_timeout, .fallback = "60s",
         .min = MICROSECONDS_PER_SECOND / 10, .max = 24 * MICROSECONDS_PER_HOUR,
         .help = "How long a client may stall, or fall behind 4 KiB a second"),
    FLAG("job-memory", FLAG_BYTES, job_memory, .min = 1 << 20,
         .help = "Memory for one job (default: three quarters of --total-memory)"),
    FLAG("total-memory", FLAG_BYTES, total_memory, .min = 1 << 20,
         .help = "Memory for all jobs (default: two thirds of the machine's or the container's)"),
    FLAG("request-memory", FLAG_BYTES, request_memory, .min = 1 << 20,
         .help = "Memory for all requests and replies (default: a quarter of --total-memory, and "
                 "at least four times --max-body)"),
};

static const struct command_syntax syntax = {
    .name = "serve",
    .about = "Serves the HTTP API and the web page, and runs the jobs that it is sent.",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

/* The budgets leave a sixth of the machine for what they do not count: the program, its threads,
 * the connections' buffers and the database's caches. A small machine keeps a larger share. */
static void fill_defaults(struct settings *settings)
{
    const int64_t least_for_requests = 4 * settings->max_body;
    if (settings->workers < 0) {
        settings->workers = (int64_t)machine_core_count();
    }
    if (settings->total_memory == 0) {
        const int64_t memory = machine_memory();
        const int64_t left =
            memory - (settings->request_memory ? settings->request_memory : least_for_requests) -
            LEAST_UNCOUNTED_BYTES;
        const int64_t share = MAX(MIN(memory / 3 * 2, left), memory / 8);
        settings->total_memory = MAX(share, settings->job_memory);
    }
    if (settings->request_memory == 0) {
        settings->request_memory = MAX(settings->total_memory / 4, least_for_requests);
    }
    if (settings->job_memory == 0) {
        settings->job_memory = settings->total_memory / 4 * 3;
    }
}

static bool is_web_url(const char *url)
{
    return text_starts_with(text_of(url), "http://") || text_starts_with(text_of(url), "https://");
}

static bool check_url(const char *flag, const char *url, struct error *error)
{
    return !url || is_web_url(url) ||
           FAIL(error, "--%s: expected a URL that starts with http:// or https://", flag);
}

static bool check_urls(const struct settings *settings, struct error *error)
{
    for (size_t i = 0; i < settings->cors_origins.count; i++) {
        const char *origin = settings->cors_origins.items[i];
        if (!is_web_url(origin) || strpbrk(strstr(origin, "//") + 2, "/*?#@ ")) {
            return FAIL(error, "--cors-origin: expected a scheme, a host and perhaps a port, such "
                               "as https://dashboard.example.com, with no final slash");
        }
    }
    for (size_t i = 0; i < settings->webhook_urls.count; i++) {
        if (!check_url("webhook-url", settings->webhook_urls.items[i], error)) {
            return false;
        }
    }
    return check_url("public-url", settings->public_url, error) &&
           check_url("mlflow-url", settings->mlflow_url, error);
}

static bool check_together(const struct settings *settings, struct error *error)
{
    if (!settings->database != !settings->uploads) {
        return FAIL(
            error,
            "--database and --uploads go together, so that every server sees the same uploads");
    }
    if (!settings->tls_certificate != !settings->tls_key) {
        return FAIL(error, "--tls-certificate and --tls-key go together");
    }
    if (settings->webhook_urls.count > 0 && !settings->webhook_secret_file) {
        return FAIL(error, "--webhook-url needs --webhook-secret-file, to sign with");
    }
    return settings->job_memory <= settings->total_memory ||
           FAIL(error, "--job-memory is more than --total-memory");
}

static bool trim_public_url(struct arena *arena, struct settings *settings, struct error *error)
{
    const struct text url = text_of(settings->public_url ? settings->public_url : "");
    if (!text_ends_with_any_case(url, "/")) {
        return true;
    }
    settings->public_url = text_copy(arena, (struct text){url.data, url.size - 1}).data;
    return settings->public_url || FAIL_MEMORY(error);
}

bool settings_read(struct arena *arena, int argc, char **argv, struct settings *settings,
                   int *exit_code)
{
    *settings = (struct settings){.workers = -1};
    if (!flags_read(arena, &syntax, argc, argv, settings, NULL, exit_code)) {
        return false;
    }
    fill_defaults(settings);
    struct error error;
    if (!check_urls(settings, &error) || !check_together(settings, &error) ||
        !trim_public_url(arena, settings, &error)) {
        *exit_code = terminal_error("%s", error.message);
        return false;
    }
    return true;
}
