#include "server/commands/run/named_file.h"

#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "core/input/ref.h"
#include "core/job/request/large_request.h"
#include "server/runtime/files.h"
#include "server/runtime/written_json.h"

enum {
    TEXT_LIMIT = 256 << 20
};

static bool read_bytes(struct arena *arena, const char *path, struct text *bytes,
                       struct error *error)
{
    return strcmp(path, "-") == 0
               ? file_read_rest(arena, STDIN_FILENO, path, TEXT_LIMIT, bytes, error)
               : file_read(arena, path, TEXT_LIMIT, bytes, error);
}

struct text_decoding {
    struct arena *arena;
    struct text *text;
};

static bool decode(void *data, struct stream *stream, struct error *error)
{
    const struct text_decoding *decoding = data;
    struct text mark;
    if (!stream_peek(stream, 2, &mark, error)) {
        return false;
    }
    /* Windows PowerShell's ">" saves UTF-16. */
    bool is_utf16 = text_is(mark, "\xff\xfe") || text_is(mark, "\xfe\xff");
    return (!is_utf16 || stream_convert_from(stream, "UTF-16", error)) &&
           stream_read_all(stream, decoding->arena, TEXT_LIMIT, decoding->text, error);
}

bool named_file_read_text(const struct context *context, const char *path, struct text *text,
                          struct error *error)
{
    struct text bytes;
    struct source *source;
    return read_bytes(context->arena, path, &bytes, error) &&
           source_of_bytes(context, path, bytes, &source, error) &&
           source_read(context, source, decode, &(struct text_decoding){context->arena, text},
                       error);
}

static bool read_json(const struct context *context, const char *path, bool is_request,
                      json_t **value, struct error *error)
{
    struct text text;
    if (!named_file_read_text(context, path, &text, error)) {
        return false;
    }
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    if (text_trim(text).size == 0) {
        return FAIL(error, "%s is empty", name);
    }
    *value = is_request && text.size > LARGE_REQUEST_BYTES
                 ? large_request_parse(context->arena, text, error)
                 : written_json_parse(context->arena, text, error);
    return *value || FAIL_WITHIN(error, "%s is not valid JSON", name);
}

bool named_file_read_json(const struct context *context, const char *path, json_t **value,
                          struct error *error)
{
    return read_json(context, path, false, value, error);
}

bool named_file_read_request(const struct context *context, const char *path, json_t **value,
                             struct error *error)
{
    return read_json(context, path, true, value, error);
}

bool named_file_write(struct arena *arena, const char *path, struct text bytes, struct error *error)
{
    if (strcmp(path, "-") == 0) {
        fwrite(bytes.data, 1, bytes.size, stdout); /* main() reports a failure */
        return true;
    }
    char *copy = arena_printf(arena, "%s", path);
    if (!(copy ? folder_create(arena, dirname(copy), error) : FAIL_MEMORY(error))) {
        return false;
    }
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
    bool closed = file && fclose(file) == 0;
    return (written && closed) || FAIL_ON_FILE(error, "write", path);
}
