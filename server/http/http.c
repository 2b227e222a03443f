#include "server/http/http.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "server/http/clients.h"
#include "server/http/dispatcher.h"
#include "server/runtime/clock.h"
#include "server/runtime/files.h"
#include "server/runtime/machine.h"
#include "server/runtime/ticker.h"

enum {
    THREAD_LIMIT = 8,
    SPARE_DESCRIPTORS = 256,
    /* libmicrohttpd reads the headers into half of this, and copies the cookies into the rest. */
    CONNECTION_MEMORY = 80 << 10,
    TICK_PAUSE = 25000,
    SHUTDOWN_GRACE = 2000000,
    /* A refused body is read this far, since most clients read no reply until they have sent all.
     */
    IGNORED_BYTE_LIMIT = 256 << 20
};

struct http_server {
    struct api *api;
    struct MHD_Daemon *daemon;
    struct dispatcher *dispatcher;
    struct ticker *ticker;
    struct http_clients clients;
    struct memory_budget memory;
    atomic_size_t requests_in_progress;
};

static void note_connection(void *data, struct MHD_Connection *connection, void **client,
                            enum MHD_ConnectionNotificationCode code)
{
    struct http_server *http = data;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        atomic_fetch_add(&http->api->connection_count, 1);
        *client = clients_add(
            &http->clients,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
        return;
    }
    atomic_fetch_sub(&http->api->connection_count, 1);
    if (*client) {
        clients_remove(&http->clients, *client);
    }
}

static enum MHD_Result respond(struct http_request *request)
{
    api_add_common_headers(&request->call);
    client_set_deadline(request->client, request->call.reply.body.size);
    const bool is_file = request->call.reply.file >= 0;
    const enum MHD_Result result = request_respond(request);
    if (is_file) {
        api_free_reply(&request->call);
    }
    return result;
}

/* Replying before the body closes the connection, so do that only to avoid reading a large body. */
static enum MHD_Result begin(struct http_request *request)
{
    struct api_call *call = &request->call;
    client_set_deadline(request->client, 0);
    api_begin(call);
    const bool is_refused_early =
        call->reply.status && (api_request_header(call, MHD_HTTP_HEADER_EXPECT) ||
                               call->request.declared_bytes > IGNORED_BYTE_LIMIT);
    return is_refused_early ? respond(request) : MHD_YES;
}

static enum MHD_Result receive(struct http_request *request, struct text bytes)
{
    request->ignored_bytes += request->call.reply.status ? bytes.size : 0;
    api_receive(&request->call, bytes);
    client_extend_deadline(request->client, bytes.size);
    return request->ignored_bytes <= IGNORED_BYTE_LIMIT ? MHD_YES : MHD_NO;
}

/* Called when the headers have come, for each piece of the body, at its end, and on each resume. */
static enum MHD_Result handle(void *data, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **user_data)
{
    (void)version;
    struct http_server *http = data;
    struct http_request *request = *user_data;
    if (!request) {
        *user_data = request = request_create(http->api, &http->memory, connection, method, path);
        atomic_fetch_add(&http->requests_in_progress, request != NULL);
        return request ? begin(request) : MHD_NO;
    }
    if (*piece_size > 0) {
        const struct text bytes = {piece, *piece_size};
        *piece_size = 0;
        return receive(request, bytes);
    }
    client_clear_deadline(request->client);
    return dispatcher_advance(http->dispatcher, request) ? respond(request) : MHD_YES;
}

static void complete(void *data, struct MHD_Connection *connection, void **user_data,
                     enum MHD_RequestTerminationCode code)
{
    (void)connection;
    (void)code;
    struct http_server *http = data;
    struct http_request *request = *user_data;
    if (request) {
        api_end(&request->call);
        client_set_deadline(request->client, 0);
        arena_destroy(request->call.request_arena);
        atomic_fetch_sub(&http->requests_in_progress, 1);
    }
}

static size_t leave_encoded(void *data, struct MHD_Connection *connection, char *text)
{
    (void)data;
    (void)connection;
    return strlen(text);
}

static void note_change(void *dispatcher, const char *job_id)
{
    (void)job_id;
    dispatcher_job_changed(dispatcher);
}

static void note_end(void *dispatcher, const char *job_id)
{
    dispatcher_job_ended(dispatcher, job_id);
}

static void tick(void *data)
{
    struct http_server *http = data;
    dispatcher_expire_waits(http->dispatcher);
    clients_close_overdue(&http->clients);
}

/* Each connection may have a file open too, and jobs must not run short of descriptors. */
static unsigned affordable_connections(int64_t wanted)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    const rlim_t spare = MIN(limit.rlim_cur / 2, SPARE_DESCRIPTORS);
    const rlim_t affordable = (limit.rlim_cur - spare) / 2;
    return (unsigned)(MIN((rlim_t)wanted, affordable));
}

/* Leaves `options` empty if there is no certificate. */
static bool read_tls_options(struct arena *arena, const struct settings *settings,
                             struct MHD_OptionItem options[4], struct error *error)
{
    struct text certificate;
    struct text key;
    if (!settings->tls_certificate) {
        return true;
    }
    if (!file_read_small(arena, settings->tls_certificate, &certificate, error) ||
        !file_read_small(arena, settings->tls_key, &key, error)) {
        return false;
    }
    options[0] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)certificate.data};
    options[1] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)key.data};
    options[2] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_PRIORITIES, 0,
                                         "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"};
    return true;
}

static bool start_daemon(struct http_server *http, struct arena *arena, int socket,
                         unsigned connections, struct error *error)
{
    const struct settings *settings = http->api->resources->settings;
    struct MHD_OptionItem tls[4] = {{MHD_OPTION_END, 0, NULL}};
    if (!read_tls_options(arena, settings, tls, error)) {
        return false;
    }
    const size_t cores = machine_core_count();
    const unsigned silence = (unsigned)(settings->client_timeout / MICROSECONDS_PER_SECOND) + 1;
    http->daemon =
        MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME |
                             (settings->tls_certificate ? MHD_USE_TLS : 0),
                         0, NULL, NULL, handle, http,                                       //
                         MHD_OPTION_LISTEN_SOCKET, socket,                                  //
                         MHD_OPTION_THREAD_POOL_SIZE, (unsigned)(MIN(cores, THREAD_LIMIT)), //
                         MHD_OPTION_CONNECTION_LIMIT, connections,                          //
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,     //
                         MHD_OPTION_CONNECTION_TIMEOUT, silence,                            //
                         MHD_OPTION_NOTIFY_CONNECTION, note_connection, http,               //
                         MHD_OPTION_NOTIFY_COMPLETED, complete, http,                       //
                         MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, NULL,                 //
                         MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    return http->daemon ||
           FAIL_AS(error, ERROR_SYSTEM, "cannot start serving%s",
                   settings->tls_certificate
                       ? "; check that --tls-certificate and --tls-key are PEM files of one pair"
                       : "");
}

struct http_server *http_start(struct arena *arena, struct api *api,
                               const struct listener *listener, struct error *error)
{
    const struct settings *settings = api->resources->settings;
    struct http_server *http = ARENA_NEW(arena, struct http_server, 1);
    if (!http) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    const unsigned connections = affordable_connections(settings->max_connections);
    *http = (struct http_server){
        .api = api,
        .clients = {.mutex = PTHREAD_MUTEX_INITIALIZER, .timeout = settings->client_timeout},
        .memory = {.limit = (size_t)settings->request_memory},
        .dispatcher = dispatcher_start(arena, api, connections / 4 * 3, error)};
    if (!http->dispatcher) {
        return NULL;
    }
    store_watch(api->store, TOPIC_JOB_CHANGED, note_change, http->dispatcher);
    store_watch(api->store, TOPIC_JOB_ENDED, note_end, http->dispatcher);
    http->ticker = ticker_start(TICK_PAUSE, tick, http, error);
    if (!http->ticker || !start_daemon(http, arena, listener->socket, connections, error)) {
        http_stop(http);
        return NULL;
    }
    return http;
}

/* libmicrohttpd aborts if it is stopped with a connection suspended, and loses the replies of those
 * that have only just resumed. */
void http_stop(struct http_server *http)
{
    if (!http) {
        return;
    }
    dispatcher_close(http->dispatcher);
    store_watch(http->api->store, TOPIC_JOB_CHANGED, NULL, NULL);
    store_watch(http->api->store, TOPIC_JOB_ENDED, NULL, NULL);
    const int64_t deadline = clock_steady() + SHUTDOWN_GRACE;
    while (atomic_load(&http->requests_in_progress) > 0 && clock_steady() < deadline) {
        clock_sleep(1000);
    }
    ticker_stop(http->ticker);
    if (http->daemon) {
        MHD_stop_daemon(http->daemon);
    }
}
