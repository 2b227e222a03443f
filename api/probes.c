/* The liveness and readiness probes. */
#include "api/reply.h"
#include "api/routes.h"

static void reply_ok(struct api_call *call)
{
    reply_text(call, 200, JSON_TYPE,
               TEXT("{\"status\":\"ok\",\"version\":\"" ASSAY_VERSION "\"}\n"));
}

void probes_show_health(struct api_call *call)
{
    reply_ok(call);
}

void probes_show_readiness(struct api_call *call)
{
    if (atomic_load(&call->api->is_draining)) {
        api_reply_shutting_down(call);
    } else if (!store_is_writable(call->api->store)) {
        reply_problem(call, PROBLEM_UNAVAILABLE,
                      "the database cannot be written; the log has the cause");
    } else {
        reply_ok(call);
    }
}
