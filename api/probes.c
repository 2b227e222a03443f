/* What an orchestrator asks: is the process alive, and should it be sent work? */
#include "api/reply.h"
#include "api/routes.h"

static void reply_ok(struct exchange *exchange)
{
    reply_text(exchange, 200, JSON_TYPE,
               TEXT("{\"status\":\"ok\",\"version\":\"" ASSAY_VERSION "\"}\n"));
}

void probes_show_health(struct exchange *exchange)
{
    reply_ok(exchange);
}

void probes_show_readiness(struct exchange *exchange)
{
    if (atomic_load(&exchange->api->is_draining)) {
        api_turn_away(exchange);
    } else if (!store_is_writable(exchange->api->store)) {
        reply_problem(exchange, PROBLEM_UNAVAILABLE,
                      "the database cannot be written; the log has the cause");
    } else {
        reply_ok(exchange);
    }
}
