#include "server/http/listener.h"

#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/runtime/files.h"

static bool resolve(const char *address, struct addrinfo **found, struct error *error)
{
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : "";
    if (!*port || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > UINT16_MAX) {
        return FAIL(error, "--listen: expected HOST:PORT, such as 127.0.0.1:8080");
    }
    const int brackets = address[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    const struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    const int code = getaddrinfo(*host ? host : NULL, port, &hints, found);
    return code == 0 || FAIL(error, "--listen: cannot resolve %s: %s", host, gai_strerror(code));
}

/* Most clients of "localhost" try IPv4, and some try nothing else. */
static const struct addrinfo *preferred(const struct addrinfo *found)
{
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        if (each->ai_family == AF_INET) {
            return each;
        }
    }
    return found;
}

static bool is_loopback(const struct addrinfo *info)
{
    const void *address = info->ai_addr;
    if (info->ai_family == AF_INET6) {
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    }
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static bool describe(struct listener *listener)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[INET6_ADDRSTRLEN + 16];
    char port[8];
    if (getsockname(listener->socket, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        return false;
    }
    snprintf(listener->address, sizeof listener->address, strchr(host, ':') ? "[%s]:%s" : "%s:%s",
             host, port);
    return true;
}

static bool listen_at(const struct addrinfo *info, const char *address, struct listener *listener,
                      struct error *error)
{
    const int on = 1;
    listener->socket = socket(info->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const bool ok = (listener->socket >= 0 &&
                     setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
                     bind(listener->socket, info->ai_addr, info->ai_addrlen) == 0 &&
                     listen(listener->socket, SOMAXCONN) == 0 && describe(listener)) ||
                    FAIL_ON_FILE(error, "listen on", address);
    if (!ok && listener->socket >= 0) {
        close(listener->socket);
    }
    return ok;
}

bool listener_open(const char *address, bool may_be_public, struct listener *listener,
                   struct error *error)
{
    struct addrinfo *found;
    if (!resolve(address, &found, error)) {
        return false;
    }
    const struct addrinfo *info = preferred(found);
    const bool ok = (may_be_public || is_loopback(info) ||
                     FAIL(error,
                          "%s is beyond loopback, so anyone who can reach it could run jobs and "
                          "read results; set --token-file, or listen on 127.0.0.1",
                          address)) &&
                    listen_at(info, address, listener, error);
    freeaddrinfo(found);
    return ok;
}
