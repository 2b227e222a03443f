#include "api/access.h"

#include <arpa/inet.h>
#include <gnutls/gnutls.h>

#include "api/reply.h"
#include "api/routes.h"
#include "core/base/digest.h"
#include "server/runtime/files.h"

/* Digests are compared, so that the time taken says nothing of a token's length either. */
struct token {
    struct digest digest;
    bool may_write;
};

struct access {
    const struct settings *settings;
    struct token *tokens;
    size_t token_count;
    size_t token_capacity;
};

static bool add_token(struct arena *arena, struct access *access, struct text line,
                      struct error *error)
{
    struct text secret = {line.data, 0};
    while (secret.size < line.size && line.data[secret.size] > ' ' &&
           line.data[secret.size] < 0x7F) {
        secret.size++;
    }
    const struct text role =
        text_trim(text_between(line.data + secret.size, line.data + line.size));
    struct token token = {.may_write = role.size == 0 || text_is(role, "read-write")};
    if (secret.size == 0 || (!token.may_write && !text_is(role, "read-only"))) {
        return FAIL(error, "expected a token of visible ASCII characters, then nothing, "
                           "\"read-only\" or \"read-write\"");
    }
    if (!digest_of(secret.data, secret.size, &token.digest) ||
        !ARRAY_RESERVE(arena, access->tokens, access->token_capacity, access->token_count + 1)) {
        return FAIL_MEMORY(error);
    }
    access->tokens[access->token_count++] = token;
    return true;
}

static bool load_tokens(struct arena *arena, struct access *access, const char *path,
                        struct error *error)
{
    struct text text;
    if (!file_read_small(arena, path, &text, error)) {
        return false;
    }
    const char *end = text.data + text.size;
    size_t number = 1;
    for (const char *at = text.data; at < end; number++) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        const struct text line = text_trim(text_between(at, newline ? newline : end));
        if (line.size > 0 && line.data[0] != '#' && !add_token(arena, access, line, error)) {
            return FAIL_WITHIN(error, "%s, line %zu", path, number);
        }
        at = newline ? newline + 1 : end;
    }
    return access->token_count > 0 || FAIL(error, "%s holds no tokens", path);
}

const struct access *access_load(struct arena *arena, const struct settings *settings,
                                 struct error *error)
{
    struct access *access = ARENA_NEW(arena, struct access, 1);
    if (!access) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    access->settings = settings;
    const bool ok =
        !settings->token_file || load_tokens(arena, access, settings->token_file, error);
    return ok ? access : NULL;
}

/* Looks at every token, whichever matches. One that is listed twice gets the lesser right. */
static bool find_token(const struct access *access, const struct digest *digest, bool *may_write)
{
    bool found = false;
    *may_write = true;
    for (size_t i = 0; i < access->token_count; i++) {
        const struct token *token = &access->tokens[i];
        const bool matches = gnutls_memcmp(token->digest.bytes, digest->bytes, DIGEST_BYTES) == 0;
        found |= matches;
        *may_write &= !matches | token->may_write;
    }
    return found;
}

static bool check_token(const struct access *access, struct api_call *call)
{
    static const char scheme[] = "Bearer ";
    const char *header = api_request_header(call, "Authorization");
    const bool is_bearer = header && strncasecmp(header, scheme, strlen(scheme)) == 0;
    const struct text secret = text_trim(text_of(is_bearer ? header + strlen(scheme) : ""));
    struct digest digest;
    bool may_write;
    if (!digest_of(secret.data, secret.size, &digest)) {
        reply_out_of_memory(call);
        return false;
    }
    if (!find_token(access, &digest, &may_write)) {
        reply_problem(call, PROBLEM_UNAUTHORIZED, "%s",
                      is_bearer ? "this token is not known"
                                : "send a token, as \"Authorization: Bearer TOKEN\"");
        reply_header(call, "WWW-Authenticate", "Bearer");
        return false;
    }
    return may_write || !call->route || strcmp(call->route->method, "GET") == 0 ||
           REFUSE(call, PROBLEM_FORBIDDEN, "this token is read-only");
}

/* The host and port of an origin or a URL. */
static struct text authority_of(const char *url)
{
    const char *separator = url ? strstr(url, "://") : NULL;
    return separator ? (struct text){separator + 3, strcspn(separator + 3, "/")} : TEXT("");
}

/* Only names that no one else's DNS can point here. */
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

static bool is_named_origin(const struct access *access, const char *origin)
{
    const struct flag_list origins = access->settings->cors_origins;
    for (size_t i = 0; origin && i < origins.count; i++) {
        if (strcasecmp(origin, origins.items[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_public(const struct access *access, struct text authority)
{
    return authority.size > 0 &&
           text_equal_any_case(authority, authority_of(access->settings->public_url));
}

/* With no tokens, being on this machine is the only credential, and a browser lends it to any page:
 * directly (the Origin shows it) or through a name that resolves here (the Host does). */
static bool check_is_local(const struct access *access, struct api_call *call)
{
    const char *host = api_request_header(call, "Host");
    const char *origin = api_request_header(call, "Origin");
    if (host && !is_loopback(host) && !is_public(access, text_of(host))) {
        return REFUSE(call, PROBLEM_FORBIDDEN,
                      "with no --token-file, the Host must be localhost, a loopback address or "
                      "that of --public-url");
    }
    const bool is_own = host && *host && text_equal_any_case(authority_of(origin), text_of(host));
    return !origin || is_own || is_public(access, authority_of(origin)) ||
           is_named_origin(access, origin) ||
           REFUSE(call, PROBLEM_FORBIDDEN,
                  "pages from this Origin may not call the server; see --cors-origin");
}

bool access_check(const struct access *access, struct api_call *call)
{
    if (access->token_count == 0) {
        return check_is_local(access, call);
    }
    /* A browser sends no token with its preflight. */
    const bool is_open = call->route ? call->route->traits & ROUTE_IS_OPEN
                                     : strcmp(call->request.method, "OPTIONS") == 0;
    return is_open || check_token(access, call);
}

void access_add_cors_headers(const struct access *access, struct api_call *call)
{
    if (access->settings->cors_origins.count == 0) {
        return;
    }
    reply_header(call, "Vary", "Origin");
    const char *origin = api_request_header(call, "Origin");
    if (!is_named_origin(access, origin)) {
        return;
    }
    reply_header(call, "Access-Control-Allow-Origin", origin);
    reply_header(call, "Access-Control-Expose-Headers",
                 "ETag, Location, Retry-After, X-Request-Id");
    if (strcmp(call->request.method, "OPTIONS") == 0) {
        reply_header(call, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
        reply_header(call, "Access-Control-Allow-Headers",
                     "Authorization, Content-Type, Idempotency-Key, If-None-Match, Prefer, "
                     "X-Request-Id");
        reply_header(call, "Access-Control-Max-Age", "600");
    }
}
