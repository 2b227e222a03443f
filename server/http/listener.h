/* The listening socket. */
#pragma once

#include "core/base/error.h"

struct listener {
    int socket;
    char address[80]; /* HOST:PORT as it was bound, with brackets around IPv6 */
};

/* `address` is HOST:PORT. Unless `may_be_public`, only a loopback address is bound. */
bool listener_open(const char *address, bool may_be_public, struct listener *listener,
                   struct error *error);
