#include "api/paging.h"

#include <inttypes.h>
#include <sys/param.h>

bool paging_read_limit(struct api_call *call, size_t most, size_t *limit)
{
    int64_t value = (int64_t)*limit;
    const bool ok = query_integer(call, "limit", 1, "a whole number of at least 1", &value);
    *limit = MIN((size_t)value, most);
    return ok;
}

/* A loop over pages often starts with an empty cursor. */
bool paging_read_cursor(struct api_call *call, int64_t *position)
{
    const char *text = query_text(call, "cursor");
    return !text || !*text ||
           query_integer(call, "cursor", 0, "the next_cursor of an earlier reply", position);
}

bool paging_read_page(struct api_call *call, struct page *page)
{
    *page = (struct page){.before = INT64_MAX, .limit = PAGE_DEFAULT};
    return paging_read_limit(call, PAGE_LIMIT, &page->limit) &&
           paging_read_cursor(call, &page->before);
}

json_t *paging_cursor(bool has_more, int64_t position)
{
    return has_more ? json_sprintf("%" PRId64, position) : json_null();
}

struct buffer paging_begin(const struct api_call *call)
{
    struct buffer out = {.arena = call->arena};
    json_begin_object(&out, NULL);
    json_begin_array(&out, "items");
    return out;
}

void paging_end(struct api_call *call, struct buffer *out, json_t *cursor)
{
    json_end_array(out);
    json_add_value(out, "next_cursor", cursor);
    json_end_object(out);
    reply_json_text(call, 200, out);
}

void paging_reply(struct api_call *call, json_t *items, json_t *cursor)
{
    struct buffer out = paging_begin(call);
    out.failed |= !items;
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_add_value(&out, NULL, json_incref(json_array_get(items, i)));
    }
    json_decref(items);
    paging_end(call, &out, cursor);
}

json_t *paging_slice(struct api_call *call, const json_t *all, size_t default_limit)
{
    size_t limit = default_limit;
    int64_t first = 0;
    if (!paging_read_limit(call, PAGE_LIMIT, &limit) || !paging_read_cursor(call, &first)) {
        return NULL;
    }
    json_t *items = all ? json_array() : NULL;
    size_t index = (size_t)first;
    for (; index < json_array_size(all) && index - (size_t)first < limit; index++) {
        json_push(&items, json_incref(json_array_get(all, index)));
    }
    json_t *page = json_pack("{so so}", "items", items, "next_cursor",
                             paging_cursor(index < json_array_size(all), (int64_t)index));
    if (!page) {
        reply_out_of_memory(call);
    }
    return page;
}

void paging_reply_slice(struct api_call *call, json_t *all, size_t default_limit)
{
    json_t *page = paging_slice(call, all, default_limit);
    if (page) {
        reply_json(call, 200, page);
    }
    json_decref(all);
}
