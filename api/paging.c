#include "api/paging.h"

#include <inttypes.h>
#include <sys/param.h>

bool paging_read_limit(struct exchange *exchange, size_t most, size_t *limit)
{
    int64_t value = (int64_t)*limit;
    const bool ok = query_integer(exchange, "limit", 1, "a whole number of at least 1", &value);
    *limit = MIN((size_t)value, most);
    return ok;
}

/* A loop over pages often starts with an empty cursor. */
bool paging_read_cursor(struct exchange *exchange, int64_t *position)
{
    const char *text = query_text(exchange, "cursor");
    return !text || !*text ||
           query_integer(exchange, "cursor", 0, "the next_cursor of an earlier reply", position);
}

bool paging_read_page(struct exchange *exchange, struct page *page)
{
    *page = (struct page){.before = INT64_MAX, .limit = PAGE_DEFAULT};
    return paging_read_limit(exchange, PAGE_LIMIT, &page->limit) &&
           paging_read_cursor(exchange, &page->before);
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
    if (paging_read_limit(exchange, PAGE_LIMIT, &limit) && paging_read_cursor(exchange, &first)) {
        json_t *items = all ? json_array() : NULL;
        size_t index = (size_t)first;
        for (; index < json_array_size(all) && index - (size_t)first < limit; index++) {
            json_push(&items, json_incref(json_array_get(all, index)));
        }
        paging_reply(exchange, items, paging_cursor(index < json_array_size(all), (int64_t)index));
    }
    json_decref(all);
}
