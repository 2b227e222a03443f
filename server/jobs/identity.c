#include "server/jobs/identity.h"

#include <sys/stat.h>

#include "core/base/buffer.h"
#include "core/base/name_pattern.h"
#include "core/input/data_root.h"

#define FILE_SCHEME "file:"

const char *const token_role_names[TOKEN_ROLE_COUNT] = {"reader", "submitter", "approver", "admin"};

static bool any_pattern(const struct model_scope *scope,
                        bool (*matches)(const char *pattern, const char *name), const char *name)
{
    for (size_t i = 0; scope && name && i < scope->count; i++) {
        if (matches(scope->patterns[i], name)) {
            return true;
        }
    }
    return !scope;
}

bool identity_has_model(const struct identity *identity, const char *model)
{
    return any_pattern(identity->models, name_pattern_covers, model);
}

bool identity_shares_models(const struct identity *identity, const char *pattern)
{
    return any_pattern(identity->models, name_patterns_overlap, pattern);
}

static const char *path_of(const char *ref)
{
    return text_starts_with(text_of(ref), FILE_SCHEME) ? ref + strlen(FILE_SCHEME) : NULL;
}

/* Moves past the next segment of a path and gives it, skipping "." and empty ones. It is empty at
 * the end of the path. */
static struct text next_segment(const char **path)
{
    struct text segment;
    do {
        *path += strspn(*path, "/");
        segment = (struct text){*path, strcspn(*path, "/")};
        *path += segment.size;
    } while (text_is(segment, "."));
    return segment;
}

static bool is_plain_path(const char *path)
{
    if (*path == '/') {
        return false;
    }
    while (*path) {
        if (text_is(next_segment(&path), "..")) {
            return false;
        }
    }
    return true;
}

const struct ref_scope *ref_scope_create(struct arena *arena, const char *const *prefixes,
                                         size_t count, struct error *error)
{
    struct ref_scope *scope = ARENA_NEW(arena, struct ref_scope, 1);
    const char **urls = ARENA_NEW(arena, const char *, count);
    if (!scope || !urls) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    size_t url_count = 0;
    bool are_paths_valid = true;
    for (size_t i = 0; i < count; i++) {
        const char *path = path_of(prefixes[i]);
        if (path) {
            are_paths_valid &= is_plain_path(path) && !strchr(path, '*');
        } else {
            urls[url_count++] = prefixes[i];
        }
    }
    *scope = (struct ref_scope){prefixes, count, allow_list_create(arena, urls, url_count, error)};
    if (!scope->urls || !are_paths_valid) {
        error_set(error, ERROR_INPUT,
                  "expected prefixes such as file:fraud/ or s3://evals/fraud/, with no \"..\", "
                  "query or wildcard");
        return NULL;
    }
    return scope;
}

/* What follows the prefix in the path, by whole segments, or NULL if it is not beneath it. */
static const char *path_beneath(const char *path, const char *prefix)
{
    for (struct text wanted; (wanted = next_segment(&prefix)).size > 0;) {
        if (!text_equal(wanted, next_segment(&path))) {
            return NULL;
        }
    }
    return path;
}

static bool is_regular_file(int data_root, const char *path)
{
    struct stat status;
    return fstatat(data_root, path, &status, 0) == 0 && S_ISREG(status.st_mode);
}

/* The folder before the fence is written without "." segments, since only the first fence counts.
 */
static void confine_path(const struct ref_scope *scope, int data_root, const char *path,
                         struct buffer *out)
{
    const char *rest = NULL; /* after the shortest prefix that covers the path */
    for (size_t i = 0; is_plain_path(path) && i < scope->count; i++) {
        const char *prefix = path_of(scope->prefixes[i]);
        const char *found = prefix ? path_beneath(path, prefix) : NULL;
        rest = found && (!rest || found < rest) ? found : rest;
    }
    if (!rest) {
        return;
    }
    if (rest == path || (!*rest && is_regular_file(data_root, path))) {
        buffer_printf(out, FILE_SCHEME "%s", path);
        return;
    }
    for (const char *separator = FILE_SCHEME; path < rest; separator = "/") {
        buffer_puts(out, separator);
        buffer_append(out, next_segment(&path));
    }
    const struct text first = next_segment(&rest);
    buffer_printf(out, DATA_ROOT_FENCE "%s", first.size > 0 ? first.data : ".");
}

static void confine_url(const struct ref_scope *scope, const char *url, struct buffer *out)
{
    struct error ignored;
    if (!allow_list_check(scope->urls, url, &ignored)) {
        return;
    }
    if (text_starts_with(text_of(url), "s3:")) {
        buffer_puts(out, url);
        return;
    }
    buffer_printf(out, "%.*s" REDIRECT_FENCE, (int)strcspn(url, "#"), url);
    for (size_t i = 0; i < scope->count; i++) {
        if (text_starts_with(text_of(scope->prefixes[i]), "http")) {
            buffer_printf(out, "%s,", scope->prefixes[i]);
        }
    }
}

bool ref_scope_confine(const struct ref_scope *scope, struct arena *arena, int data_root,
                       const char *ref, const char **confined)
{
    struct buffer out = {.arena = arena};
    if (path_of(ref)) {
        confine_path(scope, data_root, path_of(ref), &out);
    } else {
        confine_url(scope, ref, &out);
    }
    *confined = out.data;
    return !out.failed;
}
