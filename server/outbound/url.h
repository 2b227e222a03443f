/* Parses URLs with libcurl's own parser, so that the URL that is checked is the one that is called.
 */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    URL_LIMIT = 8192
};

struct url {
    char scheme[8];       /* http, https or s3 */
    char host[256];       /* lower case, with addresses in their usual form; or a bucket */
    char port[8];         /* the scheme's own if none is stated */
    char path[URL_LIMIT]; /* percent-encoded, with "." and ".." resolved */
    bool has_user;
    bool has_query; /* or a fragment */
};

/* An s3:// URL's key is literal, as in AWS's tools: "%", "?" and spaces stand for themselves. */
bool url_parse(const char *text, struct url *url, struct error *error);

bool url_same_origin(const struct url *a, const struct url *b);

struct url_label {
    char text[256];
};

/* The URL as messages and logs may show it: without its user, password, query or fragment, which
 * is where signed URLs keep their secrets. */
struct url_label url_label(const char *url);

/* `base` without trailing slashes, then `path`. NULL when memory is short. */
char *url_join(struct arena *arena, const char *base, const char *path);

/* `text` with all but unreserved characters percent-encoded. NULL when memory is short. */
char *url_escape(struct arena *arena, const char *text);
