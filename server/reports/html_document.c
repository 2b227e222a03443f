#include "server/reports/html_document.h"

#include <assert.h>

#include "core/base/digest.h"
#include "core/base/embedded.h"

extern const struct embedded_file web_files[];

static struct text embedded(const char *name)
{
    const struct embedded_file *file = web_files;
    while (file->name && strcmp(file->name, name) != 0) {
        file++;
    }
    assert(file->name);
    return text_between(file->begin, file->end);
}

static void admit_by_digest(struct buffer *out, const char *directive, struct text source)
{
    struct digest digest;
    if (!digest_of(source.data, source.size, &digest)) {
        out->failed = true;
        return;
    }
    buffer_printf(out, "; %s 'sha256-", directive);
    buffer_base64(out, (struct text){(const char *)digest.bytes, sizeof digest.bytes});
    buffer_puts(out, "'");
}

/* The directives that a <meta> element may hold. Requiring Trusted Types while allowing none makes
 * the browser refuse every call that would parse a string as HTML. */
static void write_directives(struct buffer *out, const struct html_document *document)
{
    buffer_puts(out, "default-src 'none'");
    admit_by_digest(out, "script-src", embedded(document->script));
    admit_by_digest(out, "style-src", embedded(document->style));
    buffer_printf(out,
                  "; img-src data:; connect-src %s; base-uri 'none'; form-action 'none'"
                  "; require-trusted-types-for 'script'; trusted-types 'none'",
                  document->connect_to);
}

void document_policy(struct buffer *out, const struct html_document *document)
{
    write_directives(out, document);
    buffer_puts(out, "; frame-ancestors 'none'");
}

void document_open(struct buffer *out, const struct html_document *document, struct text title)
{
    buffer_puts(out, "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" content=\"");
    write_directives(out, document);
    buffer_puts(out,
                "\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<link rel=\"icon\" href=\"data:image/svg+xml;base64,");
    buffer_base64(out, embedded("icon.svg"));
    buffer_puts(out, "\">\n<title>");
    document_escape(out, title);
    buffer_puts(out, "</title>\n<style>");
    buffer_append(out, embedded(document->style));
    buffer_puts(out, "</style>\n</head>\n<body>\n");
}

void document_close(struct buffer *out, const struct html_document *document)
{
    buffer_puts(out, "<script type=\"module\">");
    buffer_append(out, embedded(document->script));
    buffer_puts(out, "</script>\n</body>\n</html>\n");
}

void document_escape(struct buffer *out, struct text text)
{
    const char *plain = text.data;
    const char *end = text.data + text.size;
    for (const char *at = plain; at < end; at++) {
        if (*at == '<' || *at == '>' || *at == '&' || *at == '"' || *at == '\'') {
            buffer_append(out, text_between(plain, at));
            buffer_printf(out, "&#%d;", *at);
            plain = at + 1;
        }
    }
    buffer_append(out, text_between(plain, end));
}
