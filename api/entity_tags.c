#include "api/entity_tags.h"

#include <inttypes.h>

#include "api/reply.h"
#include "api/routes.h"
#include "core/base/hash.h"

/* Quotes are optional, since a shell strips them, and a W/ or -gzip that a proxy added is ignored.
 */
bool entity_tag_is_listed(const char *header, const char *tag)
{
    static const char separators[] = ", \t\"/-";
    for (const char *at = header; at && *at;) {
        const struct text word = {at, strcspn(at, separators)};
        if (text_is(word, tag) || text_is(word, "*")) {
            return true;
        }
        at += word.size;
        at += strspn(at, separators);
    }
    return false;
}

const char *entity_tag_of(struct arena *arena, struct text body)
{
    return arena_printf(arena, "%016" PRIx64, hash_text(body, 0));
}

void entity_tag_add(struct api_call *call)
{
    const struct api_reply *reply = &call->reply;
    if (reply->status != 200 && reply->status != 201) {
        return;
    }
    const bool is_get = strcmp(call->route->method, "GET") == 0;
    const char *tag = call->entity_tag;
    if (!tag && is_get && reply->file < 0) {
        tag = entity_tag_of(call->arena, reply->body);
    }
    if (!tag) {
        return;
    }
    if (is_get && entity_tag_is_listed(api_request_header(call, "If-None-Match"), tag)) {
        call->reply.status = 304;
    }
    reply_header(call, "ETag", arena_printf(call->arena, "\"%s\"", tag));
}
