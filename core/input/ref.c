#include "core/input/ref.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/json.h"
#include "core/input/data_root.h"
#include "core/input/source_private.h"

static const char EXPECTED_REF[] =
    "a ref: \"file:PATH\", \"sha256:HEX\", \"dataset:NAME\", an http(s):// or s3:// URL, or an "
    "object with one of \"rows\", \"json\", \"text\" and \"files\"";

static const char *const SCHEMES[] = {
    "file:", "sha256:", "dataset:", "http://", "https://", "s3://"};

static const char HEX_DIGITS[] = "0123456789abcdef";

/* What follows the scheme, or NULL if the ref has another. */
static const char *after_scheme(const char *ref, const char *scheme)
{
    return text_starts_with(text_of(ref), scheme) ? ref + strlen(scheme) : NULL;
}

static const char *check_string(const char *ref)
{
    const char *hex = after_scheme(ref, "sha256:");
    if (hex && (strspn(hex, HEX_DIGITS) != DIGEST_HEX_SIZE - 1 || hex[DIGEST_HEX_SIZE - 1])) {
        return "\"sha256:\" and 64 lower-case hexadecimal digits";
    }
    for (size_t i = 0; i < COUNT_OF(SCHEMES); i++) {
        const char *rest = after_scheme(ref, SCHEMES[i]);
        if (rest && rest[0]) {
            return NULL;
        }
    }
    return ref[0] && !strchr(ref, ':') ? "a ref; for a path, write \"file:PATH\"" : EXPECTED_REF;
}

static const char *check_files(const json_t *files)
{
    const char *path;
    json_t *text;
    json_object_foreach ((json_t *)files, path, text) {
        if (!json_is_string(text)) {
            files = NULL;
            break;
        }
    }
    return json_is_object(files) ? NULL : "\"files\" to map file names to their text";
}

const char *ref_check(const json_t *ref)
{
    if (json_is_string(ref)) {
        return check_string(json_string_value(ref));
    }
    if (json_object_size(ref) != 1) {
        return EXPECTED_REF;
    }
    if (json_object_get(ref, "rows")) {
        return json_is_array(json_object_get(ref, "rows")) ? NULL : "\"rows\" to be an array";
    }
    if (json_object_get(ref, "text")) {
        return json_is_string(json_object_get(ref, "text")) ? NULL : "\"text\" to be a string";
    }
    if (json_object_get(ref, "missing")) {
        return json_is_string(json_object_get(ref, "missing")) ? NULL : "\"missing\" to say why";
    }
    if (json_object_get(ref, "files")) {
        return check_files(json_object_get(ref, "files"));
    }
    return json_object_get(ref, "json") ? NULL : EXPECTED_REF;
}

/* Inline JSON becomes bytes like any other input. Rows get a line each, so that a message's line
 * number is the row's. */
static bool open_inline(struct source *source, const json_t *ref, struct error *error)
{
    const json_t *text = json_object_get(ref, "text");
    const json_t *rows = json_object_get(ref, "rows");
    struct buffer bytes = {.arena = source->arena};
    if (text) {
        source->stored = stored_bytes_in_memory(json_text(text));
        return true;
    }
    source->inline_files = json_object_get(ref, "files");
    if (source->inline_files) {
        source->shape = SOURCE_INLINE_FILES;
        return true;
    }
    if (rows) {
        source->probe.is_rows = true;
        buffer_puts(&bytes, "[");
        for (size_t i = 0; i < json_array_size(rows); i++) {
            buffer_puts(&bytes, i ? ",\n" : "");
            json_write(&bytes, json_array_get(rows, i), 0);
        }
        buffer_puts(&bytes, "]");
    } else {
        json_write(&bytes, json_object_get(ref, "json"), 0);
    }
    source->stored = stored_bytes_in_memory(buffer_text(&bytes));
    return !bytes.failed || FAIL_MEMORY(error);
}

static bool open_path(struct source *source, const char *path, struct error *error)
{
    int descriptor;
    struct stat status;
    if (source->data_root < 0) {
        return FAIL(error, "there is no data root: start the server with --data-root, or upload "
                           "the file");
    }
    if (!data_root_open(source->data_root, path, &descriptor, &status, error)) {
        return false;
    }
    if (!S_ISDIR(status.st_mode)) {
        return source_adopt_file(source, descriptor, error);
    }
    close(descriptor);
    source->shape = SOURCE_FOLDER;
    source->folder = path;
    return true;
}

static bool open_through_host(const struct context *context, const struct ref_resolver *resolver,
                              struct source *source, const char *ref, struct error *error)
{
    int descriptor;
    if (!resolver->open) {
        return FAIL(error, "only file: and inline refs can be read here");
    }
    if (!resolver->open(resolver->user_data, context, ref, &descriptor, error)) {
        return false;
    }
    const char *hex = after_scheme(ref, "sha256:");
    source->digest_is_known = hex != NULL;
    for (size_t i = 0; hex && i < DIGEST_HEX_SIZE - 1; i++) {
        unsigned char *byte = &source->record.digest.bytes[i / 2];
        *byte = (unsigned char)(*byte << 4 | (strchr(HEX_DIGITS, hex[i]) - HEX_DIGITS));
    }
    return source_adopt_file(source, descriptor, error);
}

static struct source *create_source(const struct context *context, const char *name)
{
    struct source *source = name ? ARENA_NEW(context->arena, struct source, 1) : NULL;
    if (source) {
        *source = (struct source){.name = name,
                                  .arena = context->arena,
                                  .expanded_limit = REF_DEFAULT_EXPANDED_LIMIT,
                                  .stored.descriptor = -1};
    }
    return source;
}

struct text ref_shown(const json_t *ref)
{
    const char *string = json_string_value(ref);
    if (!string) {
        return TEXT("inline");
    }
    return (struct text){string, strstr(string, "://") ? strcspn(string, "?#") : strlen(string)};
}

bool ref_open(const struct context *context, const struct ref_resolver *resolver, const json_t *ref,
              const char *role, struct source **source, struct error *error)
{
    const char *expected = ref_check(ref);
    if (expected) {
        return FAIL(error, "%s: expected %s", role, expected);
    }
    const char *why_missing = json_string_at(ref, "missing");
    if (why_missing) {
        return FAIL(error, "%s: %s", role, why_missing);
    }
    struct source *opened = create_source(
        context, arena_printf(context->arena, "%.100s (%.*s)", role, TEXT_ARGS(ref_shown(ref))));
    if (!opened) {
        return FAIL_MEMORY(error);
    }
    opened->data_root = resolver->data_root;

    if (resolver->expanded_limit) {
        opened->expanded_limit = resolver->expanded_limit;
    }
    const char *string = json_string_value(ref);
    const char *path = string ? after_scheme(string, "file:") : NULL;
    bool is_open = !string ? open_inline(opened, ref, error)
                   : path  ? open_path(opened, path, error)
                           : open_through_host(context, resolver, opened, string, error);
    *source = opened;
    return (is_open && source_examine(context, opened, error)) ||
           FAIL_WITHIN(error, "%s", opened->name);
}

bool source_of_bytes(const struct context *context, const char *name, struct text bytes,
                     struct source **source, struct error *error)
{
    *source = create_source(context, name);
    if (!*source) {
        return FAIL_MEMORY(error);
    }
    (*source)->stored = stored_bytes_in_memory(bytes);
    return source_examine(context, *source, error) || FAIL_WITHIN(error, "%s", name);
}
