#include "api/paging.h"

#include <inttypes.h>

bool paging_read_limit(struct exchange *exchange, size_t *limit)
{
    int64_t value = (int64_t)*limit;
    const bool ok = query_integer(exchange, "limit", 1, PAGE_LIMIT, &value);
    *limit = (size_t)value;
    return ok;
}

bool paging_read_page(struct exchange *exchange, struct page *page)
{
    *page = (struct page){.before = INT64_MAX, .limit = PAGE_DEFAULT};
    return paging_read_limit(exchange, &page->limit) &&
           query_integer(exchange, "cursor", 0, INT64_MAX, &page->before);
}

json_t *paging_cursor(bool has_more, int64_t position)
{
    return has_more ? json_sprintf("%" PRId64, position) : json_null();
}

void paging_reply(struct exchange *exchange, json_t *items, json_t *cursor)
{
    json_t *list = json_object();
    json_put(&list, "items", items);
    json_put(&list, "next_cursor", cursor);
    reply_json(exchange, 200, list);
}

void paging_reply_slice(struct exchange *exchange, json_t *all, size_t default_limit)
{
    size_t limit = default_limit;
    int64_t first = 0;
    if (paging_read_limit(exchange, &limit) &&
        query_integer(exchange, "cursor", 0, INT64_MAX, &first)) {
        json_t *items = all ? json_array() : NULL;
        size_t index = (size_t)first;
        for (; index < json_array_size(all) && index - (size_t)first < limit; index++) {
            json_push(&items, json_incref(json_array_get(all, index)));
        }
        paging_reply(exchange, items, paging_cursor(index < json_array_size(all), (int64_t)index));
    }
    json_decref(all);
}
