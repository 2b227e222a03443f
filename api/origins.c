#include "api/origins.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "api/api.h"
#include "api/reply.h"

/* The host and port of an origin or a URL. */
static struct text authority_of(const char *url)
{
    const char *separator = url ? strstr(url, "://") : NULL;
    return separator ? (struct text){separator + 3, strcspn(separator + 3, "/")} : TEXT("");
}

/* Accepts only names that no other site's DNS can point at this machine. */
static bool is_loopback(const char *host)
{
    char name[INET6_ADDRSTRLEN];
    const size_t length = host[0] == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    if (length >= sizeof name) {
        return false;
    }
    snprintf(name, sizeof name, "%.*s", (int)length, host);
    struct in_addr address;
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0 ||
           (inet_pton(AF_INET, name, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static bool is_named_origin(const struct settings *settings, const char *origin)
{
    const struct flag_list origins = settings->cors_origins;
    for (size_t i = 0; origin && i < origins.count; i++) {
        if (strcasecmp(origin, origins.items[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_public(const struct settings *settings, struct text authority)
{
    return authority.size > 0 && text_equal_any_case(authority, authority_of(settings->public_url));
}

/* With no tokens, being on this machine is the only credential, and a browser lends it to any page:
 * directly (the Origin shows it) or through a name that resolves here (the Host does). */
bool origins_check_is_local(struct api_call *call)
{
    const struct settings *settings = call->api->resources->settings;
    const char *host = api_request_header(call, "Host");
    const char *origin = api_request_header(call, "Origin");
    if (host && !is_loopback(host) && !is_public(settings, text_of(host))) {
        return REFUSE(call, PROBLEM_FORBIDDEN,
                      "with no --token-file, the Host must be localhost, a loopback address or "
                      "that of --public-url");
    }
    const bool is_own = host && *host && text_equal_any_case(authority_of(origin), text_of(host));
    return !origin || is_own || is_public(settings, authority_of(origin)) ||
           is_named_origin(settings, origin) ||
           REFUSE(call, PROBLEM_FORBIDDEN,
                  "pages from this Origin may not call the server; see --cors-origin");
}

void origins_add_cors_headers(struct api_call *call)
{
    const struct settings *settings = call->api->resources->settings;
    if (settings->cors_origins.count == 0) {
        return;
    }
    reply_header(call, "Vary", "Origin");
    const char *origin = api_request_header(call, "Origin");
    if (!is_named_origin(settings, origin)) {
        return;
    }
    reply_header(call, "Access-Control-Allow-Origin", origin);
    reply_header(call, "Access-Control-Expose-Headers",
                 "ETag, Location, Retry-After, X-Request-Id");
    if (strcmp(call->request.method, "OPTIONS") == 0) {
        reply_header(call, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
        reply_header(call, "Access-Control-Allow-Headers",
                     "Authorization, Content-Type, Idempotency-Key, If-Match, If-None-Match, "
                     "Prefer, X-Request-Id");
        reply_header(call, "Access-Control-Max-Age", "600");
    }
}
