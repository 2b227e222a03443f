/* The HTML around the page and the report. Each is one document with one inline style sheet and one
 * inline script, which its Content-Security-Policy allows by their digests. */
#pragma once

#include "core/base/buffer.h"

struct html_document {
    const char *style; /* the names of files that server/web/web.cmake embeds */
    const char *script;
    const char *connect_to; /* the policy's connect-src */
};

/* Writes everything from the doctype to <body>. */
void document_open(struct buffer *out, const struct html_document *document, struct text title);

/* Writes the script and the closing tags. */
void document_close(struct buffer *out, const struct html_document *document);

/* Writes the value of the Content-Security-Policy header. */
void document_policy(struct buffer *out, const struct html_document *document);

/* Appends text so that HTML reads it as text, between tags or in a quoted attribute. */
void document_escape(struct buffer *out, struct text text);
