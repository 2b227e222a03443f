#include "core/formats/tables/duckdb.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY_BENEATH_PREFIX "/lib/assay/libduckdb.so"
#define MEMORY_LIMIT "2GiB"

struct result {
    uint64_t opaque[6];
};

/* Name, result and parameters. Every handle is a pointer, and a status of 0 is success. */
#define FUNCTIONS(X)                                                                               \
    X(create_config, int, void **config)                                                           \
    X(set_config, int, void *config, const char *name, const char *value)                          \
    X(destroy_config, void, void **config)                                                         \
    X(open_ext, int, const char *path, void **instance, void *config, char **message)              \
    X(close, void, void **instance)                                                                \
    X(connect, int, void *instance, void **connection)                                             \
    X(disconnect, void, void **connection)                                                         \
    X(query, int, void *connection, const char *query, struct result *result)                      \
    X(prepare, int, void *connection, const char *query, void **statement)                         \
    X(prepare_error, const char *, void *statement)                                                \
    X(destroy_prepare, void, void **statement)                                                     \
    X(execute_prepared_streaming, int, void *statement, struct result *result)                     \
    X(result_error, const char *, struct result *result)                                           \
    X(destroy_result, void, struct result *result)                                                 \
    X(column_count, uint64_t, struct result *result)                                               \
    X(fetch_chunk, void *, struct result result)                                                   \
    X(destroy_data_chunk, void, void **chunk)                                                      \
    X(data_chunk_get_size, uint64_t, void *chunk)                                                  \
    X(data_chunk_get_vector, void *, void *chunk, uint64_t column)                                 \
    X(vector_get_data, void *, void *vector)                                                       \
    X(vector_get_validity, uint64_t *, void *vector)

struct duckdb {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are a type and a declarator */
#define DECLARE(name, type, ...) type (*name)(__VA_ARGS__);
    FUNCTIONS(DECLARE)
#undef DECLARE
    void *instance;
};

/* Such as /usr for /usr/bin/assay. */
static bool find_beside_program(char path[PATH_MAX])
{
    ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - sizeof "/.." LIBRARY_BENEATH_PREFIX);
    char *slash = size > 0 ? memrchr(path, '/', (size_t)size) : NULL;
    if (slash) {
        memcpy(slash, "/.." LIBRARY_BENEATH_PREFIX, sizeof "/.." LIBRARY_BENEATH_PREFIX);
    }
    return slash && access(path, F_OK) == 0;
}

/* The library stays loaded, so only the first call costs anything. */
static bool load_library(struct duckdb *api, struct error *error)
{
    char beside[PATH_MAX];
    const char *path = getenv("ASSAY_DUCKDB_LIBRARY");
    if (!path || !*path) {
        path = find_beside_program(beside) ? beside : "/usr/local" LIBRARY_BENEATH_PREFIX;
    }
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    bool loaded = library;
#define FIND(name, ...) loaded = loaded && (*(void **)&api->name = dlsym(library, "duckdb_" #name));
    FUNCTIONS(FIND)
#undef FIND
    if (!loaded) {
        error_set(error, ERROR_SYSTEM,
                  "reading Parquet needs DuckDB's library: run install-duckdb.sh, which comes with "
                  "Assay, or set ASSAY_DUCKDB_LIBRARY to the path of libduckdb.so (%s)",
                  dlerror());
    }
    if (library) {
        dlclose(library);
    }
    return loaded;
}

static void stop(void *object)
{
    struct duckdb *database = object;

    database->close(&database->instance);
}

static bool fail_with(const char *message, struct error *error)
{
    message = message ? message : "no reason is given";
    if (strstr(message, "Out of Memory")) {
        return FAIL_AS(error, ERROR_MEMORY, "the Parquet file needs more than " MEMORY_LIMIT);
    }
    return FAIL(error, "the Parquet file cannot be read: %.*s", (int)strcspn(message, "\n"),
                message);
}

static bool open_instance(struct duckdb *database, const char *sealing)
{
    const char *const settings[][2] = {
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
        {"allow_community_extensions", "false"},
        {"allow_persistent_secrets", "false"},
        {"enable_external_file_cache", "false"},
        {"temp_directory", ""},
        {"memory_limit", MEMORY_LIMIT},
        {"threads", "1"},
    };
    void *config = NULL;
    int status = database->create_config(&config);
    for (size_t i = 0; status == 0 && i < COUNT_OF(settings); i++) {
        status = database->set_config(config, settings[i][0], settings[i][1]);
    }
    void *connection = NULL;
    bool opened = status == 0 && database->open_ext(NULL, &database->instance, config, NULL) == 0 &&
                  database->connect(database->instance, &connection) == 0 &&
                  database->query(connection, sealing, NULL) == 0;
    database->disconnect(&connection);
    database->destroy_config(&config);
    return opened;
}

bool duckdb_start(const struct context *context, const char *path, struct duckdb **database,
                  struct error *error)
{
    struct duckdb *own = *database = ARENA_NEW(context->arena, struct duckdb, 1);
    const char *sealing = arena_printf(context->arena,
                                       "SET GLOBAL TimeZone = 'UTC'; SET allowed_paths = ['%s'];"
                                       "SET enable_external_access = false;"
                                       "SET lock_configuration = true",
                                       path);
    if (!own || !sealing) {
        return FAIL_MEMORY(error);
    }
    if (!load_library(own, error)) {
        return false;
    }
    if (!arena_defer(context->arena, stop, own)) {
        return FAIL_MEMORY(error);
    }
    return open_instance(own, sealing) ||
           FAIL_AS(error, ERROR_SYSTEM,
                   "DuckDB's library did not start; install-duckdb.sh installs one that fits");
}

static bool take_rows(const struct context *context, const struct duckdb *database,
                      struct result *result, duckdb_taker take, void *data, struct error *error)
{
    size_t count = database->column_count(result);
    struct duckdb_values *columns = ARENA_NEW(context->arena, struct duckdb_values, count);
    if (!columns) {
        return FAIL_MEMORY(error);
    }
    for (void *chunk; (chunk = database->fetch_chunk(*result));) {
        for (size_t i = 0; i < count; i++) {
            void *vector = database->data_chunk_get_vector(chunk, i);
            columns[i] = (struct duckdb_values){database->vector_get_data(vector),
                                                database->vector_get_validity(vector)};
        }
        bool taken = take(data, columns, database->data_chunk_get_size(chunk), error);
        database->destroy_data_chunk(&chunk);
        if (!taken || !context_may_continue(context, error)) {
            return false;
        }
    }
    /* A fault in the middle of a file ends the rows as its end would. */
    const char *message = database->result_error(result);
    return !message || fail_with(message, error);
}

bool duckdb_select(const struct context *context, const struct duckdb *database, const char *query,
                   duckdb_taker take, void *data, struct error *error)
{
    void *connection = NULL;
    void *statement = NULL;
    struct result result = {0};
    bool selected;
    if (database->connect(database->instance, &connection) != 0) {
        selected = FAIL_MEMORY(error);
    } else if (database->prepare(connection, query, &statement) != 0) {
        selected = fail_with(database->prepare_error(statement), error);
    } else if (database->execute_prepared_streaming(statement, &result) != 0) {
        selected = fail_with(database->result_error(&result), error);
    } else {
        selected = take_rows(context, database, &result, take, data, error);
    }
    database->destroy_result(&result);
    database->destroy_prepare(&statement);
    database->disconnect(&connection);
    return selected;
}
