/* URLs, as libcurl reads them. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

struct url_label {
    char text[256];
};

/* The URL as messages and logs may show it: without its user, password, query or fragment, which
 * is where signed URLs keep their secrets. */
struct url_label url_label(const char *url);
