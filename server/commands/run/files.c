#include "server/commands/run/files.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "core/input/ref.h"
#include "server/runtime/files.h"

enum {
    TEXT_LIMIT = 256 << 20,
    BLOCK_BYTES = 128 << 10
};

static bool read_bytes(const char *path, struct buffer *bytes, struct error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file) {
        return FAIL(error, "cannot read %s: %s", path, strerror(errno));
    }
    char block[BLOCK_BYTES];
    while (!feof(file) && !ferror(file) && !bytes->failed && bytes->size <= TEXT_LIMIT) {
        buffer_append(bytes, (struct text){block, fread(block, 1, sizeof block, file)});
    }
    bool ok = !ferror(file) || FAIL(error, "cannot read %s: %s", path, strerror(errno));
    if (file != stdin) {
        fclose(file);
    }
    if (bytes->size > TEXT_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "%s is larger than %d MiB", path, TEXT_LIMIT >> 20);
    }
    return ok && (!bytes->failed || FAIL_MEMORY(error));
}

struct decoding {
    struct arena *arena;
    struct text *text;
};

static bool decode(void *data, struct stream *stream, struct error *error)
{
    const struct decoding *decoding = data;
    struct text mark;
    if (!stream_peek(stream, 2, &mark, error)) {
        return false;
    }
    /* Windows PowerShell's ">" saves UTF-16. */
    bool is_utf16 = text_is(mark, "\xff\xfe") || text_is(mark, "\xfe\xff");
    return (!is_utf16 || stream_convert_from(stream, "UTF-16", error)) &&
           stream_read_all(stream, decoding->arena, TEXT_LIMIT, decoding->text, error);
}

bool file_read_text(const struct work *work, const char *path, struct text *text,
                    struct error *error)
{
    struct buffer bytes = {.arena = work->arena};
    struct source *source;
    return read_bytes(path, &bytes, error) &&
           source_of_bytes(work, path, buffer_text(&bytes), &source, error) &&
           source_read(work, source, decode, &(struct decoding){work->arena, text}, error);
}

/* jansson says what it expected, and not which common habit is to blame. */
static const char *likely_cause(struct text text, const json_error_t *fault)
{
    struct text read = {text.data, (size_t)fault->position};
    if (json_error_code(fault) == json_error_invalid_utf8) {
        return "; save it as UTF-8";
    }
    if (read.size == 0 || read.size > text.size) {
        return "";
    }
    char last = read.data[--read.size];
    if (last == '/' || last == '#') {
        return "; JSON has no comments";
    }
    if (last == '\'') {
        return "; JSON needs double quotes";
    }
    bool ends_list = (last == '}' || last == ']') && text_ends_with_any_case(text_trim(read), ",");
    return ends_list ? "; remove the comma before it" : "";
}

bool file_read_json(const struct work *work, const char *path, json_t **value, struct error *error)
{
    struct text text;
    if (!file_read_text(work, path, &text, error)) {
        return false;
    }
    if (text_trim(text).size == 0) {
        return FAIL(error, "%s is empty", path);
    }
    json_error_t fault;
    json_t *parsed = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &fault);
    if (!parsed) {
        return FAIL(error, "%s is not valid JSON: line %d, column %d: %s%s", path, fault.line,
                    fault.column, fault.text, likely_cause(text, &fault));
    }
    *value = json_owned_by(work->arena, parsed);
    return *value || FAIL_MEMORY(error);
}

bool file_write(struct arena *arena, const char *path, struct text bytes, struct error *error)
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

static bool hash_all(const struct work *work, int descriptor, struct hasher *hasher,
                     struct error *error)
{
    char block[BLOCK_BYTES];
    for (off_t offset = 0; work_continues(work, error);) {
        ssize_t count = pread(descriptor, block, sizeof block, offset);
        if (count <= 0) {
            return count == 0 || FAIL_AS(error, ERROR_SYSTEM, "cannot read: %s", strerror(errno));
        }
        hasher_add(hasher, block, (size_t)count);
        offset += count;
    }
    return false;
}

bool file_ref_of(const struct work *work, int descriptor, struct upload_ref *ref,
                 struct error *error)
{
    struct hasher *hasher = hasher_start();
    if (!hasher) {
        return FAIL_MEMORY(error);
    }
    bool hashed = hash_all(work, descriptor, hasher, error);
    struct digest digest;
    char hex[DIGEST_HEX_SIZE];
    hasher_finish(hasher, &digest);
    digest_to_hex(&digest, hex);
    snprintf(ref->text, sizeof ref->text, "sha256:%s", hex);
    return hashed;
}
