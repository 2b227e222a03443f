/* What the page and the report have in common: each is one HTML document with one inline style
 * sheet and one inline script, which its Content-Security-Policy admits by their digests. */
#pragma once

#include "core/base/buffer.h"

struct document {
    const char *style; /* the names of files that server/web/web.cmake embeds */
    const char *script;
    const char *connect_to; /* the policy's connect-src */
};

/* From the doctype to <body>. */
void document_open(struct buffer *out, const struct document *document, struct text title);

/* From the script to the end. */
void document_close(struct buffer *out, const struct document *document);

/* The policy as a header's value. */
void document_policy(struct buffer *out, const struct document *document);

/* Appends text so that HTML reads it as text, between tags or in a quoted attribute. */
void document_escape(struct buffer *out, struct text text);
