#include "api/holdout.h"

#include "api/api.h"
#include "server/reports/run_excerpt.h"
#include "server/store/policies.h"

const char HOLDOUT_NOTE[] =
    "The samples and plots of this run would reveal the policy's truth, so this token cannot see "
    "them. An approver can, or can set show_samples in the policy.";

bool holdout_is_hidden(const struct identity *identity, const json_t *policy)
{
    return identity->models && identity->role < ROLE_APPROVER &&
           !json_is_true(json_object_get(policy, "show_samples"));
}

static bool hide_ref(void *unused, json_t *holder, const char *key, const struct place *place)
{
    (void)unused;
    (void)place;
    return strcmp(key, "predictions") == 0 || !json_is_object(json_object_get(holder, key)) ||
           json_object_set_new(holder, key, json_pack("{ss}", "missing", "withheld")) == 0;
}

bool holdout_hide_inline_data(json_t *job)
{
    return job_visit_refs(job, hide_ref, NULL);
}

static void add_request(struct buffer *out, struct text text)
{
    json_t *request = json_loadb(text.data, text.size, JSON_DECODE_ANY, NULL);
    out->failed |= !holdout_hide_inline_data(request);
    json_add_value(out, NULL, request);
}

static bool filter_document(struct arena *arena, struct text *document, struct error *error)
{
    struct buffer padded = {.arena = arena};
    struct buffer out = {.arena = arena};
    struct json_cursor cursor;
    buffer_append(&padded, *document);
    if (padded.failed || !run_cursor_start(&cursor, &padded, error)) {
        return FAIL_MEMORY(error);
    }
    json_begin_object(&out, NULL);
    cursor_enter_object(&cursor);
    for (struct text key, value; cursor_next_key(&cursor, &key) && cursor_raw(&cursor, &value);) {
        json_add_key(&out, key);
        if (text_is(key, "request")) {
            add_request(&out, value);
        } else {
            json_add_raw(&out, NULL, text_is(key, "details") ? TEXT("{}") : value);
        }
    }
    json_add_string(&out, "withheld", HOLDOUT_NOTE);
    json_end_object(&out);
    arena_release(arena, padded.data, padded.capacity);
    *document = buffer_text(&out);
    return !cursor.failed && (!out.failed || FAIL_MEMORY(error));
}

bool holdout_filter_run(const struct api_call *call, struct arena *arena, struct stored_run *run,
                        bool *is_hidden, struct error *error)
{
    const struct policy_version version = {run->record.policy, run->record.policy_version};
    struct policy_record policy;
    *is_hidden = version.name && holdout_is_hidden(call->identity, NULL);
    if (!*is_hidden) {
        return true;
    }
    if (!store_find_policy(call->api->store, arena, NULL, version, &policy, error)) {
        return false;
    }
    *is_hidden = holdout_is_hidden(call->identity, view_parse(arena, policy.document));
    if (!*is_hidden) {
        return true;
    }
    run->samples = TEXT("[]");
    return !run->document.data || filter_document(arena, &run->document, error);
}
