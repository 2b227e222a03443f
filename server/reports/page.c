#include "server/reports/page.h"

#include "core/base/embedded.h"
#include "server/reports/html_document.h"

extern const struct embedded_file example_files[];

static const struct html_document page = {
    .style = "page.css", .script = "page.js", .connect_to = "'self'"};

bool report_page(struct buffer *out)
{
    document_open(out, &page, TEXT("Assay"));
    buffer_puts(out,
                "<noscript><main><h1>Assay</h1><p>This page needs JavaScript. All that it does "
                "can also be done through <a href=\"openapi.yaml\">the API</a>.</p></main>"
                "</noscript>\n");
    /* The files of the welcome card's example, none of which holds a '<'. */
    for (const struct embedded_file *file = example_files; file->name; file++) {
        buffer_printf(out, "<script type=\"application/json\" id=\"example/%s\">", file->name);
        buffer_append(out, text_between(file->begin, file->end));
        buffer_puts(out, "</script>\n");
    }
    document_close(out, &page);
    return !out->failed;
}

bool report_page_policy(struct buffer *out)
{
    document_policy(out, &page);
    return !out->failed;
}
