/* GET /v1/events: the audit trail. */
#include "server/store/events.h"

#include "api/paging.h"
#include "api/routes.h"

static void add_event(struct buffer *out, const struct event_record *event)
{
    json_begin_object(out, NULL);
    view_add_time(out, "at", event->created_at);
    json_add_string(out, "actor", event->actor);
    json_add_string(out, "action", event->action);
    json_add_string(out, "model", event->model);
    json_add_members(out, event->detail);
    json_end_object(out);
}

void events_list(struct api_call *call)
{
    struct event_filter filter = {.scope = call->identity->models,
                                  .scope_owner = call->identity->name,
                                  .model = query_text(call, "model"),
                                  .actor = query_text(call, "actor")};
    struct page page;
    if (!query_choice(call, "action", event_action_names, &filter.action) ||
        !query_period(call, &filter.since, &filter.until) || !paging_read_page(call, &page)) {
        return;
    }
    /* Otherwise the filter would tell which of other teams' models a shared policy covers. */
    const bool is_hidden = filter.model && !identity_has_model(call->identity, filter.model);
    struct event_list list = {0};
    struct error error;
    if (!is_hidden &&
        !store_list_events(call->api->store, call->arena, &filter, page, &list, &error)) {
        reply_error(call, &error);
        return;
    }
    struct buffer out = paging_begin(call);
    for (size_t i = 0; i < list.count; i++) {
        add_event(&out, &list.items[i]);
    }
    paging_end(call, &out,
               paging_cursor(list.has_more, list.has_more ? list.items[list.count - 1].number : 0));
}
