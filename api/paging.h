/* Reads ?limit= and ?cursor=, and replies with a page: {"items": [...], "next_cursor": ...}. */
#pragma once

#include "api/query.h"
#include "core/base/json_writer.h"

enum {
    PAGE_DEFAULT = 50,
    PAGE_LIMIT = 2000
};

/* Each is false if it has replied with an error. A limit past `most` is cut to it. */
bool paging_read_limit(struct api_call *call, size_t most, size_t *limit);
bool paging_read_cursor(struct api_call *call, int64_t *position);
bool paging_read_page(struct api_call *call, struct page *page);

/* A cursor that is a number, or null if there is no more. */
json_t *paging_cursor(bool has_more, int64_t position);

/* Write the items between these two. The second replies, and takes the cursor's reference. */
struct buffer paging_begin(const struct api_call *call);
void paging_end(struct api_call *call, struct buffer *out, json_t *cursor);

/* The same for items in an array. Takes both references. */
void paging_reply(struct api_call *call, json_t *items, json_t *cursor);

/* Replies with a page of an array that is all in memory. Takes its reference. */
void paging_reply_slice(struct api_call *call, json_t *all, size_t default_limit);

/* The page that paging_reply_slice() would send, as a new reference. NULL if it has replied. */
json_t *paging_slice(struct api_call *call, const json_t *all, size_t default_limit);
