/* The routes that serve the OpenAPI schema and the web page, which are compiled into the binary. */
#include "api/reply.h"
#include "api/routes.h"
#include "core/base/embedded.h"
#include "server/reports/page.h"

extern const struct embedded_file schema_files[];

void documents_show_schema(struct api_call *call)
{
    reply_text(call, 200, "application/yaml",
               text_between(schema_files[0].begin, schema_files[0].end));
}

void documents_show_page(struct api_call *call)
{
    struct buffer page = {.arena = call->arena};
    struct buffer policy = {.arena = call->arena};
    if (report_page(&page) && report_page_policy(&policy)) {
        reply_buffer(call, 200, HTML_TYPE, &page);
        reply_header(call, "Content-Security-Policy", policy.data);
    } else {
        reply_out_of_memory(call);
    }
}
