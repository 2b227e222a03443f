#include "server/outbound/transfer.h"

#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/buffer.h"

#include "server/runtime/files.h"

enum {
    CANCEL_POLL_MS = 50,
    CONNECT_SECONDS = 15,
    STALL_SECONDS = 60,
    FILE_BUFFER_BYTES = 512 << 10
};

/* The multi handle holds the open connections, and lets a wait be cut short. */
struct http_session {
    CURLM *multi;
    CURL *easy;
    struct buffer body;
    char problem[CURL_ERROR_SIZE];
};

struct http_transfer {
    struct http_session *http;
    const struct call *call;
    struct curl_slist *headers;
    struct buffer *body; /* of the reply */
    off_t body_size;
    off_t sent;
    uint64_t received;
    struct error *error;
    bool failed; /* in a callback, which has filled `error` */
};

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

struct http_session *http_session_create(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libcurl);
    struct http_session *http = calloc(1, sizeof *http);
    if (!http) {
        return NULL;
    }
    http->multi = curl_multi_init();
    http->easy = curl_easy_init();
    http->body.arena = arena_create(SIZE_MAX, NULL);
    if (!http->multi || !http->easy || !http->body.arena) {
        http_session_destroy(http);
        return NULL;
    }
    return http;
}

void http_session_destroy(struct http_session *http)
{
    if (http) {
        curl_easy_cleanup(http->easy);
        curl_multi_cleanup(http->multi);
        arena_destroy(http->body.arena);
        free(http);
    }
}

static int status_of(CURL *easy)
{
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static bool keep_reply(struct http_transfer *transfer, struct text bytes)
{
    const struct call *call = transfer->call;
    struct http_session *http = transfer->http;
    bool succeeded = status_of(http->easy) / 100 == 2;
    uint64_t limit = succeeded && call->reply_limit ? call->reply_limit : CALL_DEFAULT_REPLY_LIMIT;
    curl_off_t announced = -1;
    curl_easy_getinfo(http->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    transfer->received += bytes.size;
    if (transfer->received > limit || (announced > 0 && (uint64_t)announced > limit)) {
        return FAIL_AS(transfer->error, ERROR_LIMIT,
                       "the reply is longer than the limit of %" PRIu64 " bytes", limit);
    }
    if (succeeded && call->reply_file) {
        return file_write_all(*call->reply_file, bytes) ||
               FAIL_ON_FILE(transfer->error, "store", "the download");
    }
    buffer_append(transfer->body, bytes);
    return !transfer->body->failed || FAIL_MEMORY(transfer->error);
}

static size_t on_reply(char *bytes, size_t size, size_t count, void *data)
{
    struct http_transfer *transfer = data;
    transfer->failed = !keep_reply(transfer, (struct text){bytes, size * count});
    return transfer->failed ? 0 : size * count;
}

static size_t on_body_wanted(char *bytes, size_t size, size_t count, void *data)
{
    struct http_transfer *transfer = data;
    const struct call *call = transfer->call;
    size_t left = (size_t)(transfer->body_size - transfer->sent);
    ssize_t got = pread(*call->body_file, bytes, MIN(size * count, left),
                        (off_t)call->body_start + transfer->sent);
    if (got < 0 || (got == 0 && transfer->sent < transfer->body_size)) {
        error_set(transfer->error, ERROR_SYSTEM, "cannot read the file to send: %s",
                  got < 0 ? strerror(errno) : "it has shrunk");
        transfer->failed = true;
        return CURL_READFUNC_ABORT;
    }
    transfer->sent += got;
    if (call->progress && got > 0) {
        call->progress(call->user_data, (double)transfer->sent / (double)transfer->body_size);
    }
    return (size_t)got;
}

/* libcurl starts again by itself when a kept connection turns out to be closed. */
static int on_rewind(void *data, curl_off_t offset, int origin)
{
    ((struct http_transfer *)data)->sent = offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static bool add_header(struct http_transfer *transfer, const char *header)
{
    if (strpbrk(header, "\r\n")) {
        return FAIL(transfer->error, "the header %.*s has a line break",
                    (int)strcspn(header, ":\r\n"), header);
    }
    struct curl_slist *longer = curl_slist_append(transfer->headers, header);
    if (!longer) {
        return FAIL_MEMORY(transfer->error);
    }
    transfer->headers = longer;
    return true;
}

static bool gather_headers(struct http_transfer *transfer)
{
    const struct call *call = transfer->call;
    for (const char *const *header = call->headers; header && *header; header++) {
        if (!add_header(transfer, *header)) {
            return false;
        }
    }
    /* Asking before sending spares a large upload that would be refused, but costs a second at
     * the many small servers that never answer the question. A signed request is left alone, since
     * SigV4 would sign the header that this removes. */
    return (!call->body.data || call->sign_as || add_header(transfer, "Expect:")) &&
           (!call->secret_header || add_header(transfer, call->secret_header));
}

#define SET(easy, option, value) (curl_easy_setopt((easy), CURLOPT_##option, value) == CURLE_OK)

static bool set_connection(CURL *easy, const struct call *call)
{
    const char *authorities = getenv("SSL_CERT_FILE");
    bool timed = call->timeout_seconds > 0;
    return SET(easy, URL, call->url) && SET(easy, PROTOCOLS_STR, "http,https") &&
           SET(easy, PROXY, "") && SET(easy, NOSIGNAL, 1L) && SET(easy, TCP_KEEPALIVE, 1L) &&
           SET(easy, USERAGENT, "assay/" ASSAY_VERSION) &&
           (!authorities || !*authorities || SET(easy, CAINFO, authorities)) &&
           SET(easy, CONNECTTIMEOUT, (long)CONNECT_SECONDS) &&
           (timed
                ? SET(easy, TIMEOUT_MS, lround(ceil(fmin(call->timeout_seconds, 2e6) * 1000)))
                : SET(easy, LOW_SPEED_LIMIT, 1L) && SET(easy, LOW_SPEED_TIME, (long)STALL_SECONDS));
}

static bool set_body(CURL *easy, struct http_transfer *transfer)
{
    const struct call *call = transfer->call;
    if (call->body_file) {
        return SET(easy, POST, 1L) &&
               SET(easy, POSTFIELDSIZE_LARGE, (curl_off_t)transfer->body_size) &&
               SET(easy, UPLOAD_BUFFERSIZE, (long)FILE_BUFFER_BYTES) &&
               SET(easy, READFUNCTION, on_body_wanted) && SET(easy, READDATA, transfer) &&
               SET(easy, SEEKFUNCTION, on_rewind) && SET(easy, SEEKDATA, transfer);
    }
    return !call->body.data || (SET(easy, POSTFIELDSIZE_LARGE, (curl_off_t)call->body.size) &&
                                SET(easy, POSTFIELDS, call->body.data));
}

static bool set_signer(CURL *easy, const struct call_signer *signer)
{
    char scope[128];
    snprintf(scope, sizeof scope, "aws:amz:%s:s3", signer->region);
    return SET(easy, AWS_SIGV4, scope) && SET(easy, USERNAME, signer->access_key) &&
           SET(easy, PASSWORD, signer->secret_key);
}

static bool prepare(struct http_transfer *transfer)
{
    const struct call *call = transfer->call;
    CURL *easy = transfer->http->easy;
    struct stat file = {0};
    if (call->body_file && fstat(*call->body_file, &file) != 0) {
        return FAIL_AS(transfer->error, ERROR_SYSTEM, "cannot read the file to send: %s",
                       strerror(errno));
    }
    transfer->body_size = file.st_size - (off_t)call->body_start;
    if (call->body_limit > 0) {
        transfer->body_size = MIN(transfer->body_size, (off_t)call->body_limit);
    }
    if (call->reply_file &&
        (ftruncate(*call->reply_file, 0) != 0 || lseek(*call->reply_file, 0, SEEK_SET) != 0)) {
        return FAIL_ON_FILE(transfer->error, "store", "the download");
    }
    if (!gather_headers(transfer)) {
        return false;
    }
    bool is_head = call->method && strcmp(call->method, "HEAD") == 0;
    bool ready = set_connection(easy, call) && set_body(easy, transfer) &&
                 (!call->sign_as || set_signer(easy, call->sign_as)) &&
                 (!call->reply_file || SET(easy, BUFFERSIZE, (long)FILE_BUFFER_BYTES)) &&
                 SET(easy, CUSTOMREQUEST, call->method) && (!is_head || SET(easy, NOBODY, 1L)) &&
                 SET(easy, HTTPHEADER, transfer->headers) &&
                 SET(easy, ERRORBUFFER, transfer->http->problem) &&
                 SET(easy, WRITEFUNCTION, on_reply) && SET(easy, WRITEDATA, transfer);
    return ready || FAIL_MEMORY(transfer->error);
}

static bool is_transient(CURLcode code)
{
    switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

static bool wait_for_reply(struct http_transfer *transfer, struct call_reply *reply)
{
    struct http_session *http = transfer->http;
    const atomic_bool *cancelled = transfer->call->cancelled;
    CURLMcode state = CURLM_OK;
    for (int running = 1; running && state == CURLM_OK;) {
        if (cancelled && atomic_load(cancelled)) {
            return FAIL_AS(transfer->error, ERROR_CANCELLED, "the call was cancelled");
        }
        state = curl_multi_perform(http->multi, &running);
        if (running && state == CURLM_OK) {
            state = curl_multi_poll(http->multi, NULL, 0, CANCEL_POLL_MS, NULL);
        }
    }
    int others = 0;
    const CURLMsg *message = curl_multi_info_read(http->multi, &others);
    if (!message) {
        return FAIL_AS(transfer->error, ERROR_SYSTEM, "%s", curl_multi_strerror(state));
    }
    CURLcode code = message->data.result;
    if (code == CURLE_OK || transfer->failed) {
        return !transfer->failed;
    }
    reply->timed_out = code == CURLE_OPERATION_TIMEDOUT;
    reply->transient = is_transient(code);
    return FAIL_AS(transfer->error, ERROR_SYSTEM, "%s",
                   http->problem[0] ? http->problem : curl_easy_strerror(code));
}

static void describe_reply(struct http_session *http, struct call_reply *reply,
                           const char **location)
{
    int status = status_of(http->easy);
    curl_off_t retry_after = 0;
    char *redirect = NULL;
    curl_easy_getinfo(http->easy, CURLINFO_RETRY_AFTER, &retry_after);
    curl_easy_getinfo(http->easy, CURLINFO_REDIRECT_URL, &redirect);
    *location = redirect;
    reply->status = status;

    reply->retry_after_seconds = fmax((double)retry_after, 0);
    reply->transient = status == 408 || status == 425 || status == 429 || status >= 500;
}

const char *call_reply_header(struct http_session *http, const char *name)
{
    struct curl_header *header;
    return curl_easy_header(http->easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : NULL;
}

bool transfer_perform(struct http_session *http, const struct call *call, struct call_reply *reply,
                      const char **location, struct error *error)
{
    *reply = (struct call_reply){.body = TEXT("")};
    *location = NULL;
    http->body.size = 0;
    http->body.failed = false;
    http->problem[0] = '\0';
    curl_easy_reset(http->easy);
    struct buffer lent = {.arena = call->reply_arena};
    struct http_transfer transfer = {
        .http = http, .call = call, .body = lent.arena ? &lent : &http->body, .error = error};
    bool answered =
        prepare(&transfer) &&
        (curl_multi_add_handle(http->multi, http->easy) == CURLM_OK || FAIL_MEMORY(error)) &&
        wait_for_reply(&transfer, reply);
    curl_multi_remove_handle(http->multi, http->easy);
    curl_easy_getinfo(http->easy, CURLINFO_TOTAL_TIME, &reply->seconds);
    curl_slist_free_all(transfer.headers);
    if (answered) {
        reply->body = transfer.body->size > 0 ? buffer_text(transfer.body) : TEXT("");
        describe_reply(http, reply, location);
    }
    return answered;
}
