#include "server/inference/credentials.h"

#include "server/outbound/allow_list.h"
#include "server/outbound/url.h"
#include "server/runtime/files.h"

struct credentials {
    struct credential *items;
    size_t count;
    size_t capacity;
};

static const char BLANKS[] = " \t";

static bool is_printable(struct text text)
{
    for (size_t i = 0; i < text.size; i++) {
        if ((text.data[i] < ' ' || text.data[i] > '~') && text.data[i] != '\t') {
            return false;
        }
    }
    return true;
}

/* Cuts the first word off a line that has no blanks at its ends. */
static const char *take_word(char **rest)
{
    const char *word = strsep(rest, BLANKS);
    if (*rest) {
        *rest += strspn(*rest, BLANKS);
    }
    return word;
}

static bool read_secret(struct arena *arena, const char *text, struct credential *credential,
                        struct error *error)
{
    size_t first_word = strcspn(text, BLANKS);
    bool names_header = text[first_word - 1] == ':';
    if (names_header != (text[first_word] != '\0')) {
        return FAIL(error, "expected one token, or a header such as \"X-API-Key: VALUE\"");
    }
    credential->header =
        names_header ? text : arena_printf(arena, "Authorization: Bearer %s", text);
    credential->secret = text + strlen(text);
    while (credential->secret > text && !strchr(BLANKS, credential->secret[-1])) {
        credential->secret--;
    }
    return credential->header || FAIL_MEMORY(error);
}

static bool read_line(struct arena *arena, struct text line, struct credentials *credentials,
                      struct error *error)
{
    if (line.size == 0 || line.data[0] == '#') {
        return true;
    }
    if (!is_printable(line)) {
        return FAIL(error, "expected printable ASCII");
    }
    char *rest = arena_printf(arena, "%.*s", (int)line.size, line.data);
    if (!rest ||
        !ARRAY_RESERVE(arena, credentials->items, credentials->capacity, credentials->count + 1)) {
        return FAIL_MEMORY(error);
    }
    struct credential *credential = &credentials->items[credentials->count++];
    credential->name = take_word(&rest);
    const char *prefix = take_word(&rest);
    if (!rest) {
        return FAIL(error, "expected NAME URL_PREFIX TOKEN");
    }
    credential->scope = allow_list_create(arena, &prefix, 1, error);
    if (!credential->scope) {
        /* Its own message quotes the word, which may be a secret out of place. */
        return error->kind != ERROR_MEMORY && FAIL(error, "the second word is not a URL prefix");
    }
    return read_secret(arena, rest, credential, error);
}

bool credentials_load(struct arena *arena, const char *path, const struct credentials **credentials,
                      struct error *error)
{
    struct credentials *loaded = ARENA_NEW(arena, struct credentials, 1);
    if (!loaded) {
        return FAIL_MEMORY(error);
    }
    struct text file;
    if (!file_read_small(arena, path, &file, error)) {
        return false;
    }
    const char *end = file.data + file.size;
    size_t number = 1;
    for (const char *line = file.data; line < end; number++) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        const char *next = newline ? newline + 1 : end;
        if (!read_line(arena, text_trim(text_between(line, next)), loaded, error)) {
            return FAIL_WITHIN(error, "%s, line %zu", path, number);
        }
        line = next;
    }
    *credentials = loaded;
    return true;
}

bool credentials_find(const struct credentials *credentials, const char *name, const char *url,
                      const struct credential **found, struct error *error)
{
    for (size_t i = 0; credentials && i < credentials->count; i++) {
        *found = &credentials->items[i];
        if (strcmp((*found)->name, name) == 0 && allow_list_check((*found)->scope, url, error)) {
            return true;
        }
    }
    /* The name is not repeated, since it may be the secret itself, given by mistake. Nor is the
     * caller told whether it is the name of a credential for someone else's URL. */
    return FAIL(error,
                "there is no such credential for %s: give the name of a line of --credentials-file "
                "whose URL prefix covers it",
                url_label(url).text);
}
