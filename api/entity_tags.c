#include "api/entity_tags.h"

#include <inttypes.h>
#include <stdio.h>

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

void entity_tag_add(struct api_call *call)
{
    char hash[17];
    const char *tag = call->entity_tag;
    if (!tag) {
        snprintf(hash, sizeof hash, "%016" PRIx64, hash_text(call->reply.body, 0));
        tag = hash;
    }
    if (strcmp(call->route->method, "GET") == 0 &&
        entity_tag_is_listed(api_request_header(call, "If-None-Match"), tag)) {
        call->reply.status = 304;
    }
    reply_header(call, "ETag", arena_printf(call->arena, "\"%s\"", tag));
}
