#include "api/body.h"

#include <unistd.h>

#include "api/api.h"
#include "api/reply.h"
#include "core/base/option.h"
#include "core/job/request/large_request.h"
#include "server/runtime/files.h"
#include "server/runtime/temporary.h"
#include "server/runtime/written_json.h"

enum {
    REASON_BYTE_LIMIT = 4000
};

static bool write_to_file(struct api_call *call, struct text bytes, struct error *error)
{
    return file_write_all(call->body_file, bytes) || FAIL_ON_FILE(error, "store", "the body");
}

static bool move_to_file(struct api_call *call, struct error *error)
{
    if (!temporary_open(store_temporary_folder(call->api->store), &call->body_file, error) ||
        !write_to_file(call, buffer_text(&call->body), error)) {
        return false;
    }
    arena_release(call->arena, call->body.data, call->body.capacity);
    call->body = (struct buffer){.arena = call->arena};
    call->next.thread = THREAD_COMPUTE;
    return true;
}

void body_receive(struct api_call *call, struct text bytes)
{
    struct error error;
    bool ok;
    if (call->body_bytes <= BODY_IN_MEMORY_BYTES) {
        buffer_append(&call->body, bytes);
        ok = !call->body.failed || FAIL_MEMORY(&error);
    } else {
        ok = (call->body_file >= 0 || move_to_file(call, &error)) &&
             write_to_file(call, bytes, &error);
    }
    reply_if_failed(call, ok, NULL, &error);
}

static bool read_back(const struct api_call *call, struct arena *arena, struct text *text,
                      struct error *error)
{
    const size_t size = (size_t)call->body_bytes;
    char *bytes = arena ? arena_alloc(arena, size + 1 + STREAM_PADDING, 1) : NULL;
    if (!bytes) {
        return FAIL_MEMORY(error);
    }
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(call->body_file, bytes + done, size - done, (off_t)done);
        if (count <= 0) {
            return FAIL_ON_FILE(error, "read back", "the body");
        }
        done += (size_t)count;
    }
    *text = (struct text){bytes, size};
    return true;
}

static json_t *parse_text(struct arena *owner, struct text text, struct error *error)
{
    text = file_without_mark(text);
    if (text.size == 0) {
        error_set(error, ERROR_INPUT, "the body is empty");
        return NULL;
    }
    return text.size > LARGE_REQUEST_BYTES ? large_request_parse(owner, text, error)
                                           : written_json_parse(owner, text, error);
}

bool body_is_large(const struct api_call *call)
{
    return call->body_bytes > LARGE_REQUEST_BYTES;
}

json_t *body_parse(struct api_call *call, struct arena *owner)
{
    struct error error;
    struct text text = buffer_text(&call->body);
    struct arena *scratch = call->body_file >= 0 ? arena_scratch(call->arena) : NULL;
    const bool is_read = (owner || FAIL_MEMORY(&error)) &&
                         (call->body_file < 0 || read_back(call, scratch, &text, &error));
    json_t *body = is_read ? parse_text(owner, text, &error) : NULL;
    arena_destroy(scratch);
    if (!body && error.kind == ERROR_INPUT) {
        reply_problem(call, PROBLEM_JSON, "%s", error.message);
    } else if (!body) {
        reply_error(call, &error);
    }
    return body;
}

const json_t *body_parse_object(struct api_call *call, const char *const *keys)
{
    const json_t *body = body_parse(call, call->arena);
    if (!body) {
        return NULL;
    }
    struct validation validation = {.arena = call->arena};
    if (json_is_object(body)) {
        options_refuse_unknown(body, NULL, 0, keys, NULL, &validation);
    } else {
        validation_error(&validation, NULL, "expected an object with \"%s\"", keys[0]);
    }
    if (validation.count > 0) {
        reply_errors(call, PROBLEM_INVALID, &validation);
        return NULL;
    }
    return body;
}

bool body_read_reason(struct api_call *call, const json_t *body, const char **reason)
{
    const json_t *value = json_object_get(body, "reason");
    const bool is_text = json_is_string(value) && json_string_length(value) <= REASON_BYTE_LIMIT;
    *reason = is_text && text_trim(json_text(value)).size > 0 ? json_string_value(value) : NULL;
    return is_text || !value || json_is_null(value) ||
           REFUSE(call, PROBLEM_INVALID, "reason: expected text of at most %d bytes",
                  REASON_BYTE_LIMIT);
}
