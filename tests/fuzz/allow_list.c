/* URLs against an allow list. Only text is compared: no call is made. */
#include "server/outbound/allow_list.h"

#include <assert.h>
#include <stdint.h>

#include "server/outbound/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const prefixes[] = {"https://data.test/sets", "s3://evals/sets/"};
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct error error;
    const struct allow_list *list = allow_list_create(arena, prefixes, COUNT_OF(prefixes), &error);
    const char *text = text_copy(arena, (struct text){(const char *)data, size}).data;
    struct url url;
    if (allow_list_check(list, text, &error) && url_parse(text, &url, &error)) {
        assert(strcmp(url.host, "data.test") == 0 || strcmp(url.host, "evals") == 0);
        assert(!url.has_user && !strstr(url.path, "/../"));
    }
    assert(!strpbrk(url_label(text).text, "?#"));
    arena_destroy(arena);
    return 0;
}
