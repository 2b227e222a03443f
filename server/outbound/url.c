#include "server/outbound/url.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdio.h>
#include <strings.h>

#define S3_PREFIX "s3://"

static bool append(char *out, size_t capacity, const char *text)
{
    size_t used = strlen(out);
    return (size_t)snprintf(out + used, capacity - used, "%s", text) < capacity - used;
}

/* `key` is empty or starts with a slash. */
static bool encode_key(const char *key, struct url *url, struct error *error)
{
    do {
        key += *key == '/';
        size_t length = strcspn(key, "/");
        /* libcurl takes a length of 0 to mean the whole string. */
        char *segment = curl_easy_escape(NULL, length > 0 ? key : "", (int)length);
        if (!segment) {
            return FAIL_MEMORY(error);
        }
        bool fits = append(url->path, URL_LIMIT, "/") && append(url->path, URL_LIMIT, segment);
        curl_free(segment);
        if (!fits) {
            return FAIL(error, "its key is too long");
        }
        key += length;
    } while (*key);
    return true;
}

static bool parse_s3(const char *bucket, struct url *url, struct error *error)
{
    size_t length = 0;
    while (isalnum((unsigned char)bucket[length]) ||
           (length > 0 && bucket[length] && strchr("._-", bucket[length]))) {
        length++;
    }
    if (length == 0 || length >= sizeof url->host || (bucket[length] && bucket[length] != '/')) {
        return FAIL(error, "expected s3://BUCKET/KEY");
    }
    memcpy(url->scheme, "s3", sizeof "s3");
    memcpy(url->host, bucket, length);
    return encode_key(bucket + length, url, error);
}

static bool copy_part(CURLU *handle, CURLUPart part, char *out, size_t capacity)
{
    char *text = NULL;
    bool copied = curl_url_get(handle, part, &text, CURLU_DEFAULT_PORT) == CURLUE_OK &&
                  append(out, capacity, text);
    curl_free(text);
    return copied;
}

static bool has_part(CURLU *handle, CURLUPart part)
{
    char *text = NULL;
    bool found = curl_url_get(handle, part, &text, 0) == CURLUE_OK;
    curl_free(text);
    return found;
}

static bool parse_http(CURLU *handle, const char *text, struct url *url, struct error *error)
{
    CURLUcode code = curl_url_set(handle, CURLUPART_URL, text, 0);
    if (code != CURLUE_OK) {
        return FAIL(error, "%s",
                    strchr(text, ' ') ? "write each space as %20" : curl_url_strerror(code));
    }
    if (!copy_part(handle, CURLUPART_SCHEME, url->scheme, sizeof url->scheme) ||
        !copy_part(handle, CURLUPART_HOST, url->host, sizeof url->host) ||
        !copy_part(handle, CURLUPART_PORT, url->port, sizeof url->port) ||
        !copy_part(handle, CURLUPART_PATH, url->path, sizeof url->path)) {
        return FAIL(error, "its host or path is too long");
    }
    for (char *c = url->host; *c; c++) {
        *c = (char)ascii_lower(*c);
    }
    url->has_user = has_part(handle, CURLUPART_USER) || has_part(handle, CURLUPART_PASSWORD);
    url->has_query = has_part(handle, CURLUPART_QUERY) || has_part(handle, CURLUPART_FRAGMENT);
    return true;
}

static bool has_scheme(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static bool parse(const char *text, struct url *url, struct error *error)
{
    if (strlen(text) >= URL_LIMIT) {
        return FAIL(error, "it is longer than %d bytes", URL_LIMIT - 1);
    }
    if (has_scheme(text, S3_PREFIX)) {
        return parse_s3(text + strlen(S3_PREFIX), url, error);
    }
    if (!has_scheme(text, "http://") && !has_scheme(text, "https://")) {
        return FAIL(error, "expected http://, https:// or s3://");
    }
    CURLU *handle = curl_url();
    bool parsed = handle ? parse_http(handle, text, url, error) : FAIL_MEMORY(error);
    curl_url_cleanup(handle);
    return parsed;
}

bool url_parse(const char *text, struct url *url, struct error *error)
{
    memset(url, 0, sizeof *url);
    return parse(text, url, error) ||
           FAIL_WITHIN(error, "\"%s\" is not a usable URL", url_label(text).text);
}

bool url_same_origin(const struct url *a, const struct url *b)
{
    return strcmp(a->scheme, b->scheme) == 0 && strcmp(a->host, b->host) == 0 &&
           strcmp(a->port, b->port) == 0;
}

/* Not through libcurl: a URL that it refuses needs a label too. */
struct url_label url_label(const char *url)
{
    const char *end = url + strcspn(url, "?#");
    const char *host = url + strcspn(url, ":/?#@");
    host = strncmp(host, "://", 3) == 0 ? host + 3 : url;
    const char *at = memrchr(host, '@', strcspn(host, "/?#"));
    const char *shown = at ? at + 1 : host;
    struct url_label label;
    snprintf(label.text, sizeof label.text, "%.*s%.*s", (int)(host - url), url, (int)(end - shown),
             shown);
    return label;
}

char *url_join(struct arena *arena, const char *base, const char *path)
{
    int length = (int)strlen(base);
    while (length > 0 && base[length - 1] == '/') {
        length--;
    }
    return arena_printf(arena, "%.*s%s", length, base, path);
}

char *url_escape(struct arena *arena, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    char *copy = escaped ? arena_printf(arena, "%s", escaped) : NULL;
    curl_free(escaped);
    return copy;
}
