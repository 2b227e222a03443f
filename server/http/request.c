#include "server/http/request.h"

#include <stdlib.h>

/* When large replies have nearly used up the shared budget, a new request gets a small allowance of
 * its own instead. Probes and polls then still work, and anything larger gets a proper 503. */
enum {
    BUDGET_MARGIN_BYTES = 8 << 20,
    SMALL_REQUEST_BYTES = 64 << 10
};

static const char *find_header(const struct api_request *plain, const char *name)
{
    const struct http_request *request =
        (const void *)((const char *)plain - offsetof(struct http_request, call.request));
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

struct request_decoder {
    struct arena *arena;
    struct api_request *request;
    bool failed;
};

static struct text decode(struct request_decoder *decoder, struct text encoded)
{
    char *copy = (char *)text_copy(decoder->arena, encoded).data;
    decoder->failed = decoder->failed || !copy;
    return (struct text){copy, copy ? MHD_http_unescape(copy) : 0};
}

/* Splitting comes before decoding, so that a name may hold a slash as %2F. */
static void read_path(struct request_decoder *decoder, const char *path)
{
    struct api_request *request = decoder->request;
    for (const char *at = path + (*path == '/'); *at;) {
        const char *end = strchrnul(at, '/');
        if (request->segment_count < SEGMENT_LIMIT) {
            request->segments[request->segment_count] = decode(decoder, text_between(at, end));
        }
        request->segment_count++;
        at = end + (*end == '/');
    }
}

static enum MHD_Result read_parameter(void *data, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    struct request_decoder *decoder = data;
    struct api_request *request = decoder->request;
    if (!*name && !value) {
        return MHD_YES;
    }
    if (request->parameter_count < PARAMETER_LIMIT) {
        request->parameters[request->parameter_count] = (struct query_parameter){
            decode(decoder, text_of(name)), decode(decoder, text_of(value ? value : ""))};
    }
    request->parameter_count++;
    return MHD_YES;
}

/* A client may send each preference on a line of its own. */
static enum MHD_Result read_preference(void *data, enum MHD_ValueKind kind, const char *name,
                                       const char *value)
{
    (void)kind;
    if (value && strcasecmp(name, "Prefer") == 0) {
        buffer_printf(data, "%s,", value);
    }
    return MHD_YES;
}

static bool read_request(struct http_request *request, const char *method, const char *path)
{
    struct request_decoder decoder = {request->call.request_arena, &request->call.request, false};
    struct api_request *plain = decoder.request;
    /* Copies, since the log line may be written after the connection's memory has gone. */
    plain->method = text_copy(decoder.arena, text_of(method)).data;
    plain->path = text_copy(decoder.arena, text_of(path)).data;
    plain->header = find_header;
    const char *length = find_header(plain, MHD_HTTP_HEADER_CONTENT_LENGTH);
    plain->declared_bytes = length ? strtoll(length, NULL, 10) : 0;
    read_path(&decoder, path);
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, read_parameter, &decoder);
    struct buffer preferences = {.arena = decoder.arena};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, read_preference, &preferences);
    plain->preferences = preferences.data;
    return plain->method && plain->path && !decoder.failed && !preferences.failed;
}

struct http_request *request_create(struct api *api, struct memory_budget *memory,
                                    struct MHD_Connection *connection, const char *method,
                                    const char *path)
{
    const bool is_short = atomic_load(&memory->used) + BUDGET_MARGIN_BYTES > memory->limit;
    struct arena *arena =
        is_short ? arena_create(SMALL_REQUEST_BYTES, NULL) : arena_create(SIZE_MAX, memory);
    struct http_request *request = arena ? ARENA_NEW(arena, struct http_request, 1) : NULL;
    if (request) {
        request->call.api = api;
        request->call.request_arena = arena;
        request->connection = connection;
        request->client =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        request->socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    }
    if (!request || !request->client || !read_request(request, method, path)) {
        arena_destroy(arena);
        return NULL;
    }
    return request;
}

static struct MHD_Response *create_response(struct api_reply *reply)
{
    if (reply->file < 0) {
        return MHD_create_response_from_buffer(reply->body.size, (void *)reply->body.data,
                                               MHD_RESPMEM_PERSISTENT);
    }
    struct MHD_Response *response = MHD_create_response_from_fd64(reply->body.size, reply->file);
    if (response) {
        reply->file = -1;
    }
    return response;
}

enum MHD_Result request_respond(struct http_request *request)
{
    struct api_reply *reply = &request->call.reply;
    struct MHD_Response *response = create_response(reply);
    if (!response) {
        return MHD_NO;
    }
    enum MHD_Result result = MHD_YES;
    for (size_t i = 0; i < reply->header_count && result == MHD_YES; i++) {
        result = MHD_add_response_header(response, reply->headers[i].name, reply->headers[i].value);
    }
    if (result == MHD_YES) {
        result = MHD_queue_response(request->connection, (unsigned)reply->status, response);
    }
    MHD_destroy_response(response);
    return result;
}
