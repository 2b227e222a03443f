/* The routes that add, list, download and delete uploads. */
#include "api/paging.h"
#include "api/routes.h"
#include "server/jobs/upload.h"

#define DATASET_PATH "/v1/datasets/sha256:%s"

static json_t *dataset_to_json(const struct dataset_record *dataset)
{
    return json_pack("{so ss? ss? sI so s{so so}}", "ref",
                     json_sprintf("sha256:%s", dataset->digest), "name", dataset->name,
                     "uploaded_by", dataset->uploaded_by, "bytes", (json_int_t)dataset->bytes,
                     "created_at", view_time(dataset->created_at), "links", "self",
                     json_sprintf(DATASET_PATH, dataset->digest), "content",
                     json_sprintf(DATASET_PATH "/content", dataset->digest));
}

void datasets_add(struct api_call *call)
{
    const char *name = query_text(call, "name");
    struct dataset_record dataset;
    struct error error;
    if ((name && !query_check_name(call, "a dataset's name", name)) ||
        reply_if_failed(call,
                        upload_keep(call->upload, identity_upload_owner(call->identity), name,
                                    &dataset, &error),
                        NULL, &error)) {
        return;
    }
    reply_json(call, 201, dataset_to_json(&dataset));
    reply_header(call, "Location", arena_printf(call->arena, DATASET_PATH, dataset.digest));
}

void datasets_list(struct api_call *call)
{
    struct page page;
    struct dataset_list list;
    struct error error;
    if (!paging_read_page(call, &page)) {
        return;
    }
    if (!store_list_datasets(call->api->store, call->arena, identity_upload_owner(call->identity),
                             query_text(call, "name"), page, &list, &error)) {
        reply_error(call, &error);
        return;
    }
    json_t *items = json_array();
    int64_t last = 0;
    for (size_t i = 0; i < list.count; i++) {
        json_push(&items, dataset_to_json(&list.items[i]));
        last = list.items[i].number;
    }
    paging_reply(call, items, paging_cursor(list.has_more, last));
}

/* False if it has replied. */
static bool find_dataset(struct api_call *call, struct dataset_record *dataset)
{
    struct error error;
    const bool ok =
        upload_find(call->api->store, call->arena, identity_upload_owner(call->identity),
                    call->arguments[0], dataset, &error);
    const enum store_status store_status = dataset->digest ? STORE_OK : STORE_NO_DATASET;
    return !reply_if_failed(call, ok, &store_status, &error);
}

void datasets_show(struct api_call *call)
{
    struct dataset_record dataset;
    if (find_dataset(call, &dataset)) {
        reply_json(call, 200, dataset_to_json(&dataset));
    }
}

void datasets_show_content(struct api_call *call)
{
    struct dataset_record dataset;
    int descriptor;
    struct error error;
    if (!find_dataset(call, &dataset)) {
        return;
    }
    const struct context context = {.arena = call->arena};
    if (!store_open_dataset(call->api->store, &context, dataset.digest, true, &descriptor,
                            &error)) {
        reply_error(call, &error);
        return;
    }
    reply_file(call, descriptor, dataset.bytes);
    reply_header(call, "Content-Disposition", "attachment");
}

void datasets_delete(struct api_call *call)
{
    char hex[DIGEST_HEX_SIZE];
    enum store_status store_status;
    struct error error;
    const bool ok = store_delete_dataset(
        call->api->store, call->arena,
        upload_key(identity_upload_owner(call->identity), call->arguments[0], hex), &store_status,
        &error);
    if (!reply_if_failed(call, ok, &store_status, &error)) {
        reply_empty(call);
    }
}
