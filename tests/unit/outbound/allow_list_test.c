/* Only text is compared here: no call is made. */
#include "server/outbound/allow_list.h"

#include <criterion/criterion.h>
#include <stdint.h>

#include "server/outbound/url.h"

TestSuite(allow_list, .timeout = TEST_SECONDS);

static bool allows(const char *prefix, const char *url)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct error error;
    const struct allow_list *list = allow_list_create(arena, &prefix, 1, &error);
    cr_assert(list, "%s", error.message);
    bool allowed = allow_list_check(list, url, &error);
    arena_destroy(arena);
    return allowed;
}

Test(allow_list, other_spellings_of_a_url_beneath_the_prefix_are_allowed)
{
    static const char *const urls[] = {
        "https://data.test/sets",          "https://data.test/sets/",
        "HTTPS://DATA.test:443/sets/a",    "https://data.test/%73ets/a%20b.csv?signature=../..",
        "https://data.test/x/../sets/./a", "https://data.test/sets/group%2Fproject/..a/.b/100%25",
    };
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        cr_expect(allows("https://data.test/sets", urls[i]), "%s", urls[i]);
    }
    cr_expect(allows("http://data.test", "http://data.test:80/any/thing"));
}

Test(allow_list, nothing_else_is)
{
    static const char *const urls[] = {
        "https://data.test/sets-private/a",
        "https://data.test/Sets/a",
        "https://data.test/",
        "http://data.test/sets/a",
        "https://data.test:8443/sets/a",
        "https://data.test.other.test/sets/a",
        "https://data.test@other.test/sets/a",
        "https://user:password@data.test/sets/a",
        "https://other.test#@data.test/sets/a",
        "https://other.test\\@data.test/sets/a",
        "https://data.test/sets/../private",
        "https://data.test/sets/%2e%2E/private",
        "https://data.test/sets/%252e%252e/private",
        "https://data.test/sets/..%2fprivate",
        "https://data.test/sets/..\\private",
        "https://data.test/sets/..;x/private",
        "https://data.test/sets/a%00b",
        "https://data.test/sets%2Fa",
        "https://data.test/sets/a\r\nHost: other.test",
        "data.test/sets/a",
        "file:///sets/a",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        cr_expect_not(allows("https://data.test/sets", urls[i]), "%s", urls[i]);
    }
    cr_expect_not(allows("https://data.test/sets/", "https://data.test/sets"));
    cr_expect_not(allow_list_check(NULL, "https://data.test/", &(struct error){0}));
}

Test(allow_list, buckets_and_keys_match_whole)
{
    cr_expect(allows("s3://evals", "s3://evals/a b/c?d#e%.csv"));
    cr_expect(allows("s3://evals/val/", "s3://evals/val/a.csv"));
    cr_expect_not(allows("s3://evals", "s3://evals-private/a.csv"));
    cr_expect_not(allows("s3://evals", "s3://evals@other/a.csv"));
    cr_expect_not(allows("s3://evals/val", "s3://evals/validation/a.csv"));
    cr_expect_not(allows("s3://evals", "s3://evals/../private/a.csv"));
}

Test(allow_list, a_prefix_that_would_not_mean_what_it_says_is_refused)
{
    static const char *const prefixes[] = {"data.test",           "https://*.test/",
                                           "https://data.test/*", "https://data.test/a?b=c",
                                           "https://u@data.test", "s3://"};
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        cr_expect_null(allow_list_create(arena, &prefixes[i], 1, &(struct error){0}), "%s",
                       prefixes[i]);
    }
    arena_destroy(arena);
}

Test(allow_list, a_label_holds_no_secret)
{
    cr_expect_str_eq(url_label("https://u:p@ss@data.test/a@b?key=1#2").text,
                     "https://data.test/a@b");
    cr_expect_str_eq(url_label("user:password@data.test/a").text, "data.test/a");
    cr_expect_str_eq(url_label("data.test?next=https://u@b").text, "data.test");
}
