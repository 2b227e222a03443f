/* What is compiled into the binary: the schema and the web page. */
#include "api/reply.h"
#include "api/routes.h"
#include "core/base/embedded.h"
#include "server/reports/page.h"

extern const struct embedded_file schema_files[];

void documents_show_schema(struct exchange *exchange)
{
    reply_text(exchange, 200, "application/yaml",
               text_between(schema_files[0].begin, schema_files[0].end));
}

void documents_show_page(struct exchange *exchange)
{
    struct buffer page = {.arena = exchange->arena};
    struct buffer policy = {.arena = exchange->arena};
    if (report_page(&page) && report_page_policy(&policy)) {
        reply_buffer(exchange, 200, HTML_TYPE, &page);
        reply_header(exchange, "Content-Security-Policy", policy.data);
    } else {
        reply_out_of_memory(exchange);
    }
}
