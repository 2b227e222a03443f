#include "api/tokens.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "core/base/digest.h"
#include "core/base/name_pattern.h"
#include "server/runtime/files.h"
#include "server/runtime/log.h"
#include "server/runtime/ticker.h"

enum {
    WATCH_PAUSE = 250000,
    DEFAULT_NAME_DIGITS = 12,
    TOKEN_NAME_LIMIT = 200,
    TOKEN_LIST_LIMIT = 100
};

/* Only digests are kept and compared, so the time of a look-up says nothing about a token. */
struct token {
    struct digest digest;
    struct identity identity;
    bool is_plain; /* it has no name, models or refs */
    size_t line;
};

/* One reading of the file. It is freed when it has been replaced and no request uses it. */
struct token_table {
    struct arena *arena;
    atomic_size_t users;
    struct token *items; /* sorted by digest */
    size_t count;
    size_t capacity;
};

struct tokens {
    const char *path;
    struct ticker *watcher;
    pthread_mutex_t table_mutex;
    struct token_table *table;
    atomic_uint generation;
    pthread_mutex_t reload_mutex; /* guards the two that follow */
    struct stat when_read;
    struct stat when_last_seen;
};

/* Splits a value at its commas, in place. */
static bool split_list(struct arena *arena, char *value, const char *const **items, size_t *count,
                       struct error *error)
{
    const char **list = ARENA_NEW(arena, const char *, strlen(value) / 2 + 1);
    if (!list) {
        return FAIL_MEMORY(error);
    }
    *items = list;
    *count = 0;
    for (const char *item; (item = strsep(&value, ","));) {
        if (!*item || *count == TOKEN_LIST_LIMIT) {
            return FAIL(error, "expected 1 to %d items, with commas and no spaces between them",
                        TOKEN_LIST_LIMIT);
        }
        list[(*count)++] = item;
    }
    return true;
}

static bool parse_models(struct arena *arena, char *value, struct identity *identity,
                         struct error *error)
{
    struct model_scope *scope = ARENA_NEW(arena, struct model_scope, 1);
    if (!(scope ? split_list(arena, value, &scope->patterns, &scope->count, error)
                : FAIL_MEMORY(error))) {
        return false;
    }
    identity->models = scope;
    for (size_t i = 0; i < scope->count; i++) {
        if (!name_pattern_is_valid(scope->patterns[i])) {
            return FAIL(error, "a * may only end a pattern");
        }
    }
    return true;
}

static bool parse_refs(struct arena *arena, char *value, struct identity *identity,
                       struct error *error)
{
    const char *const *prefixes;
    size_t count;
    return split_list(arena, value, &prefixes, &count, error) &&
           (identity->refs = ref_scope_create(arena, prefixes, count, error));
}

static bool parse_name(struct arena *arena, char *value, struct identity *identity,
                       struct error *error)
{
    (void)arena;
    identity->name = value;
    return (*value && strlen(value) <= TOKEN_NAME_LIMIT) ||
           FAIL(error, "expected 1 to %d bytes", TOKEN_NAME_LIMIT);
}

static bool parse_role(struct arena *arena, char *value, struct identity *identity,
                       struct error *error)
{
    (void)arena;
    const char *name = strcmp(value, "read-only") == 0    ? "reader"
                       : strcmp(value, "read-write") == 0 ? "admin"
                                                          : value;
    for (identity->role = 0; identity->role < TOKEN_ROLE_COUNT; identity->role++) {
        if (strcmp(name, token_role_names[identity->role]) == 0) {
            return true;
        }
    }
    return FAIL(error, "expected reader, submitter, approver or admin");
}

static const struct {
    const char *key;
    bool (*parse)(struct arena *arena, char *value, struct identity *identity, struct error *error);
} ATTRIBUTES[] = {
    {"role", parse_role}, {"name", parse_name}, {"models", parse_models}, {"refs", parse_refs}};

/* A word with no "=" is a role, as in "read-only". `seen` has a bit for each attribute. */
static bool parse_attribute(struct arena *arena, char *word, unsigned *seen,
                            struct identity *identity, struct error *error)
{
    const char *key = strchr(word, '=') ? strsep(&word, "=") : "role";
    for (size_t i = 0; i < COUNT_OF(ATTRIBUTES); i++) {
        if (strcmp(key, ATTRIBUTES[i].key) == 0) {
            const bool is_repeated = *seen & 1U << i;
            *seen |= 1U << i;
            return is_repeated ? FAIL(error, "%s is given twice", key)
                               : ATTRIBUTES[i].parse(arena, word, identity, error) ||
                                     FAIL_WITHIN(error, "%s", key);
        }
    }
    return FAIL(error, "after the token, expected only name=, role=, models= and refs=");
}

static bool check_secret(const char *secret, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(ATTRIBUTES); i++) {
        if (text_starts_with(text_of(secret), ATTRIBUTES[i].key) &&
            secret[strlen(ATTRIBUTES[i].key)] == '=') {
            return FAIL(error, "the line must start with its token");
        }
    }
    for (; *secret; secret++) {
        if (*secret <= ' ' || *secret >= 0x7F) {
            return FAIL(error, "expected a token of visible ASCII characters");
        }
    }
    return true;
}

static bool fill_defaults(struct arena *arena, struct token *token, struct error *error)
{
    static const struct ref_scope no_refs = {0};
    struct identity *identity = &token->identity;
    char hex[DIGEST_HEX_SIZE];
    digest_to_hex(&token->digest, hex);
    token->is_plain = !identity->name && !identity->models && !identity->refs;
    if (identity->models && !identity->refs) {
        identity->refs = &no_refs;
    }
    if (!identity->name) {
        identity->name = arena_printf(arena, "%.*s", DEFAULT_NAME_DIGITS, hex);
    }
    return identity->name || FAIL_MEMORY(error);
}

static bool parse_line(struct token_table *table, char *line, size_t number, struct error *error)
{
    static const char blanks[] = " \t\r";
    char *rest;
    const char *secret = strtok_r(line, blanks, &rest);
    if (!secret || secret[0] == '#') {
        return true;
    }
    struct token token = {.identity.role = ROLE_ADMIN, .line = number};
    unsigned seen = 0;
    if (!check_secret(secret, error)) {
        return false;
    }
    for (char *word; (word = strtok_r(NULL, blanks, &rest));) {
        if (!parse_attribute(table->arena, word, &seen, &token.identity, error)) {
            return false;
        }
    }
    if (!digest_of(secret, strlen(secret), &token.digest) ||
        !ARRAY_RESERVE(table->arena, table->items, table->capacity, table->count + 1)) {
        return FAIL_MEMORY(error);
    }
    table->items[table->count] = token;
    return fill_defaults(table->arena, &table->items[table->count++], error);
}

static int compare_digests(const void *a, const void *b)
{
    return memcmp(a, b, DIGEST_BYTES);
}

/* A plain token that is listed twice gets the lesser role. Other repeats have no safe meaning. */
static bool merge_repeats(struct token_table *table, const char *path, struct error *error)
{
    qsort(table->items, table->count, sizeof *table->items, compare_digests);
    size_t last = 0;
    for (size_t i = 1; i < table->count; i++) {
        struct token *kept = &table->items[last];
        const struct token *token = &table->items[i];
        if (compare_digests(kept, token) != 0) {
            table->items[++last] = *token;
        } else if (kept->is_plain && token->is_plain) {
            kept->identity.role = MIN(kept->identity.role, token->identity.role);
        } else {
            return FAIL(error, "%s: lines %zu and %zu have the same token", path,
                        MIN(kept->line, token->line), MAX(kept->line, token->line));
        }
    }
    table->count = last + 1;
    return true;
}

static bool parse_file(struct token_table *table, const char *path, struct error *error)
{
    struct text text;
    if (!file_read_small(table->arena, path, &text, error)) {
        return false;
    }
    if (strlen(text.data) != text.size || text_utf8_prefix(text) != text.size) {
        return FAIL(error, "%s is not UTF-8 text", path);
    }
    char *rest = (char *)text.data;
    for (size_t number = 1; rest; number++) {
        if (!parse_line(table, strsep(&rest, "\n"), number, error)) {
            return FAIL_WITHIN(error, "%s, line %zu", path, number);
        }
    }
    return table->count > 0 ? merge_repeats(table, path, error)
                            : FAIL(error, "%s holds no tokens", path);
}

static struct token_table *read_table(const char *path, struct error *error)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct token_table *table = arena ? ARENA_NEW(arena, struct token_table, 1) : NULL;
    if (table) {
        *table = (struct token_table){.arena = arena, .users = 1};
    }
    if (!(table ? parse_file(table, path, error) : FAIL_MEMORY(error))) {
        arena_destroy(arena);
        return NULL;
    }
    return table;
}

static void release_table(void *data)
{
    struct token_table *table = data;
    if (atomic_fetch_sub(&table->users, 1) == 1) {
        arena_destroy(table->arena);
    }
}

bool tokens_find(struct tokens *tokens, struct arena *arena, struct text secret,
                 const struct identity **identity)
{
    pthread_mutex_lock(&tokens->table_mutex);
    struct token_table *table = tokens->table;
    atomic_fetch_add(&table->users, 1);
    pthread_mutex_unlock(&tokens->table_mutex);
    struct digest digest;
    if (!arena_defer(arena, release_table, table) ||
        !digest_of(secret.data, secret.size, &digest)) {
        return false;
    }
    const struct token *token =
        bsearch(&digest, table->items, table->count, sizeof *token, compare_digests);
    *identity = token ? &token->identity : NULL;
    return true;
}

unsigned tokens_generation(const struct tokens *tokens)
{
    return atomic_load(&tokens->generation);
}

/* stat() follows links, so this also notices Kubernetes swapping the folder of a secret. */
static struct stat status_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){0};
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Called with the reload mutex held. */
static void reload(struct tokens *tokens)
{
    tokens->when_read = status_of(tokens->path);
    if (S_ISFIFO(tokens->when_read.st_mode)) {
        return; /* a pipe can be read only once */
    }
    struct error error;
    struct token_table *table = read_table(tokens->path, &error);
    if (!table) {
        LOG(LOG_ERROR, "tokens_not_reloaded", LOG_TEXT("error", error.message));
        return;
    }
    pthread_mutex_lock(&tokens->table_mutex);
    struct token_table *old = tokens->table;
    tokens->table = table;
    atomic_fetch_add(&tokens->generation, 1);
    pthread_mutex_unlock(&tokens->table_mutex);
    release_table(old);
    LOG(LOG_NOTICE, "tokens_reloaded", LOG_NUMBER("count", table->count));
}

void tokens_reload(struct tokens *tokens)
{
    pthread_mutex_lock(&tokens->reload_mutex);
    reload(tokens);
    pthread_mutex_unlock(&tokens->reload_mutex);
}

/* A changed file is read only once it has been still for a whole pause. A line that is half written
 * could lack its role and its models, and would then make an admin. */
static void reload_if_changed(void *data)
{
    struct tokens *tokens = data;
    pthread_mutex_lock(&tokens->reload_mutex);
    const struct stat now = status_of(tokens->path);
    if (!is_unchanged(&now, &tokens->when_read) && is_unchanged(&now, &tokens->when_last_seen)) {
        reload(tokens);
    }
    tokens->when_last_seen = now;
    pthread_mutex_unlock(&tokens->reload_mutex);
}

static void release_tokens(void *data)
{
    struct tokens *tokens = data;
    ticker_stop(tokens->watcher);
    release_table(tokens->table);
}

struct tokens *tokens_load(struct arena *arena, const char *path, struct error *error)
{
    struct tokens *tokens = ARENA_NEW(arena, struct tokens, 1);
    if (!tokens) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *tokens = (struct tokens){.path = path,
                              .table_mutex = PTHREAD_MUTEX_INITIALIZER,
                              .reload_mutex = PTHREAD_MUTEX_INITIALIZER,
                              .when_read = status_of(path)};
    tokens->table = read_table(path, error);
    const bool ok = tokens->table &&
                    (arena_defer(arena, release_tokens, tokens) || FAIL_MEMORY(error)) &&
                    (tokens->watcher = ticker_start(WATCH_PAUSE, reload_if_changed, tokens, error));
    return ok ? tokens : NULL;
}
