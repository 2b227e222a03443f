/* The web page at `/`. Neither text ever changes. Both functions are false when memory is short. */
#pragma once

#include "core/base/buffer.h"

/* The whole page, as one HTML document. */
bool report_page(struct buffer *out);

/* The value of the Content-Security-Policy header to serve it with. */
bool report_page_policy(struct buffer *out);
