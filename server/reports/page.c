#include "server/reports/page.h"

#include "server/reports/html_document.h"

static const struct html_document page = {
    .style = "page.css", .script = "page.js", .connect_to = "'self'"};

bool report_page(struct buffer *out)
{
    document_open(out, &page, TEXT("Assay"));
    buffer_puts(out,
                "<noscript><main><h1>Assay</h1><p>This page needs JavaScript. All that it does "
                "can also be done through <a href=\"openapi.yaml\">the API</a>.</p></main>"
                "</noscript>\n");
    document_close(out, &page);
    return !out->failed;
}

bool report_page_policy(struct buffer *out)
{
    document_policy(out, &page);
    return !out->failed;
}
