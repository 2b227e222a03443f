#include "server/outbound/allow_list.h"

#include <curl/curl.h>
#include <stdio.h>

#include "server/outbound/url.h"

struct allow_list {
    struct url *prefixes;
    size_t count;
};

/* Undoes one layer of percent-encoding, in place. */
static bool decode(char *text, size_t *size, struct error *error)
{
    if (*size == 0) {
        return true;
    }
    int length = 0;
    char *decoded = curl_easy_unescape(NULL, text, (int)*size, &length);
    if (!decoded) {
        return FAIL_MEMORY(error);
    }
    *size = (size_t)length;
    memcpy(text, decoded, *size + 1);
    curl_free(decoded);
    return true;
}

/* Servers variously split at backslashes, drop ";parameters" and ignore trailing spaces. */
static bool has_dot_segment(const char *path)
{
    while (*path) {
        path += strspn(path, "/\\");
        if (*path == '.' && strspn(path, ". ") == strcspn(path, "/\\;")) {
            return true;
        }
        path += strcspn(path, "/\\");
    }
    return false;
}

/* Refuses a path that some server, or a chain of them that each decode it, would read as climbing
 * out of the prefix. Plain "/../" is already resolved. */
static bool check_path_is_plain(const struct url *url, struct error *error)
{
    enum {
        LAYER_LIMIT = 4
    };
    char path[URL_LIMIT];
    memcpy(path, url->path, sizeof path);
    size_t size = strlen(path);
    for (int layer = 0; layer < LAYER_LIMIT && strlen(path) == size && !has_dot_segment(path);
         layer++) {
        size_t encoded_size = size;
        if (!decode(path, &size, error)) {
            return false;
        }
        if (size == encoded_size) {
            return true;
        }
    }
    return FAIL(error, "its path has a \".\" or \"..\" segment, or escapes that could hide one");
}

static bool parse_plain(const char *text, struct url *url, struct error *error)
{
    if (!url_parse(text, url, error)) {
        return false;
    }
    bool plain = url->has_user ? FAIL(error, "it has a user name or password")
                               : check_path_is_plain(url, error);
    return plain || FAIL_WITHIN(error, "%s is not allowed", url_label(text).text);
}

const struct allow_list *allow_list_create(struct arena *arena, const char *const *prefixes,
                                           size_t count, struct error *error)
{
    struct allow_list *list = ARENA_NEW(arena, struct allow_list, 1);
    struct url *urls = ARENA_NEW(arena, struct url, count);
    bool ok = (list && urls) || FAIL_MEMORY(error);
    for (size_t i = 0; ok && i < count; i++) {
        ok = parse_plain(prefixes[i], &urls[i], error);
        if (ok && (urls[i].has_query || strchr(prefixes[i], '*'))) {
            ok = FAIL(error, "%s: a prefix has no query, fragment or wildcard",
                      url_label(prefixes[i]).text);
        }
    }
    if (!ok) {
        error_prefix(error, "--allow-url");
        return NULL;
    }
    *list = (struct allow_list){urls, count};
    return list;
}

/* Moves `*path` past a slash and a segment, and gives that segment decoded. */
static bool take_segment(const char **path, char segment[URL_LIMIT])
{
    size_t size = strcspn(++*path, "/");
    memcpy(segment, *path, size);
    segment[size] = '\0';
    *path += size;
    struct error ignored;
    return decode(segment, &size, &ignored);
}

static bool is_beneath(const char *path, const char *prefix)
{
    char wanted[URL_LIMIT];
    char found[URL_LIMIT];
    while (*prefix && strcmp(prefix, "/") != 0) {
        if (!*path || !take_segment(&prefix, wanted) || !take_segment(&path, found) ||
            strcmp(wanted, found) != 0) {
            return false;
        }
    }
    /* The prefix "/data/" does not cover "/data". */
    return !*prefix || *path;
}

bool allow_list_check(const struct allow_list *list, const char *text, struct error *error)
{
    struct url url;
    if (!parse_plain(text, &url, error)) {
        return false;
    }
    for (size_t i = 0; list && i < list->count; i++) {
        const struct url *prefix = &list->prefixes[i];
        if (url_same_origin(prefix, &url) && is_beneath(url.path, prefix->path)) {
            return true;
        }
    }
    return FAIL(error, "%s is not allowed: it is beneath no --allow-url prefix",
                url_label(text).text);
}

bool allow_list_check_redirect(const struct allow_list *list, const char *first_url,
                               const char *location, struct error *error)
{
    const char *fence = strstr(first_url, REDIRECT_FENCE);
    if (!allow_list_check(list, location, error)) {
        return false;
    }
    if (!fence) {
        return true;
    }
    char prefixes[URL_LIMIT];
    char *rest;
    snprintf(prefixes, sizeof prefixes, "%s", fence + strlen(REDIRECT_FENCE));
    for (const char *at = strtok_r(prefixes, ",", &rest); at; at = strtok_r(NULL, ",", &rest)) {
        struct url prefix;
        if (url_parse(at, &prefix, error) &&
            allow_list_check(&(struct allow_list){&prefix, 1}, location, error)) {
            return true;
        }
    }
    return FAIL(error, "%s is not beneath the refs of the job's token", url_label(location).text);
}
