/* assay serve: starts the parts in order, waits for a signal, and stops them in reverse. */
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "server/cli/terminal.h"
#include "server/commands/commands.h"
#include "server/http/http.h"
#include "server/runtime/clock.h"
#include "server/runtime/log.h"
#include "server/workers/maintenance.h"
#include "server/workers/outbox.h"

/* Each part is NULL until it has started. */
struct server {
    struct arena *arena;
    const struct settings *settings;
    struct tokens *tokens;
    struct listener listener;
    struct resources resources;
    struct outbox *outbox;
    struct attempts *attempts;
    struct workers *workers;
    struct api *api;
    struct http_server *http;
    struct maintenance *maintenance;
};

/* Whatever the operator may have got wrong is tried before any job is touched. */
static bool start(struct server *server, struct error *error)
{
    struct arena *arena = server->arena;
    const struct settings *settings = server->settings;
    struct resources *resources = &server->resources;
    return (!settings->token_file ||
            (server->tokens = tokens_load(arena, settings->token_file, error))) &&
           listener_open(settings->listen, settings->token_file != NULL, &server->listener,
                         error) &&
           resources_open(resources, arena, settings, error) &&
           (server->outbox = outbox_start(arena, settings, resources->store, error)) &&
           (server->attempts = attempts_create(resources, error)) &&
           (server->workers = workers_create(resources, server->attempts, error)) &&
           (server->api = api_create(arena, resources, server->attempts, server->workers,
                                     server->tokens, error)) &&
           (server->http = http_start(arena, server->api, &server->listener, error)) &&
           workers_start(server->workers, error) &&
           (server->maintenance =
                maintenance_start(arena, resources->store, settings->retention, error));
}

/* Requests are served until the workers have stopped, so that those who wait see their jobs end. */
static void stop(struct server *server)
{
    maintenance_stop(server->maintenance);
    workers_stop(server->workers);
    http_stop(server->http);
    workers_destroy(server->workers);
    attempts_destroy(server->attempts);
    outbox_stop(server->outbox);
    resources_close(&server->resources);
}

/* Any job could read such a file through a file: ref, and see a piece of it quoted in an error. */
static void warn_if_exposed(const char *data_root, const char *path)
{
    char root[PATH_MAX];
    char real[PATH_MAX];
    if (data_root && path && realpath(data_root, root) && realpath(path, real) &&
        text_starts_with(text_of(real), root) && (!root[1] || real[strlen(root)] == '/')) {
        LOG(LOG_WARNING, "private_file_beneath_data_root", LOG_TEXT("path", path));
    }
}

static void announce(const struct server *server)
{
    const struct settings *settings = server->settings;
    char url[sizeof "https://" + sizeof server->listener.address];
    snprintf(url, sizeof url, "%s://%s", settings->tls_certificate ? "https" : "http",
             server->listener.address);
    LOG(LOG_NOTICE, "listening", LOG_TEXT("url", url), LOG_TEXT("version", ASSAY_VERSION),
        LOG_TEXT("state", settings->state), LOG_TEXT("data_root", settings->data_root),
        LOG_NUMBER("workers", settings->workers));
    const char *const private_paths[] = {settings->state, settings->token_file, settings->tls_key,
                                         settings->credentials_file, settings->webhook_secret_file};
    for (size_t i = 0; i < COUNT_OF(private_paths); i++) {
        warn_if_exposed(settings->data_root, private_paths[i]);
    }
}

/* Returns the first signal that is not SIGHUP. */
static int wait_for_stop(const struct server *server, const sigset_t *signals)
{
    int signal;
    while (sigwait(signals, &signal) == 0 && signal == SIGHUP) {
        if (server->tokens) {
            tokens_reload(server->tokens);
        }
    }
    return signal;
}

/* A second signal cuts it short. One of several servers goes on taking requests for a moment after
 * it stops being ready, so that none is lost on its way from a load balancer. */
static void drain(struct server *server, const sigset_t *signals)
{
    const struct timespec pause = {.tv_nsec = 2000000};
    const int64_t deadline = clock_steady() + server->settings->drain_time;
    atomic_store(&server->api->is_draining, true);
    const int64_t earliest =
        store_is_shared(server->resources.store) ? clock_steady() + MICROSECONDS_PER_SECOND : 0;
    while ((!workers_drain(server->workers) || clock_steady() < earliest) &&
           clock_steady() < deadline && sigtimedwait(signals, NULL, &pause) < 0) {
    }
}

static bool serve(struct arena *arena, const struct settings *settings, struct error *error)
{
    /* Every thread inherits the mask, so only this one sees the signals. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigset_t with_hangup = signals;
    sigaddset(&with_hangup, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &with_hangup, NULL);
    umask(S_IRWXG | S_IRWXO);
    if (!log_start(settings->log_level, error)) {
        return false;
    }
    struct server server = {.arena = arena, .settings = settings, .resources = {.data_root = -1}};
    const bool is_started = start(&server, error);
    if (is_started) {
        announce(&server);
        const int signal = wait_for_stop(&server, &with_hangup);
        LOG(LOG_NOTICE, "stopping", LOG_TEXT("signal", signal == SIGINT ? "SIGINT" : "SIGTERM"));
        drain(&server, &signals);
    }
    stop(&server);
    log_stop();
    return is_started;
}

int serve_command(int argc, char **argv)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    if (!arena) {
        return terminal_error("out of memory");
    }
    struct settings settings;
    struct error error;
    int exit_code = EXIT_CODE_OK;
    if (settings_read(arena, argc, argv, &settings, &exit_code)) {
        exit_code =
            serve(arena, &settings, &error) ? EXIT_CODE_OK : terminal_error("%s", error.message);
    }
    arena_destroy(arena);
    return exit_code;
}
