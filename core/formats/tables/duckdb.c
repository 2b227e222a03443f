#include "core/formats/tables/duckdb.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY_BENEATH_PREFIX "/lib/assay/libduckdb.so"

struct duckdb_result {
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
    X(query, int, void *connection, const char *query, struct duckdb_result *result)               \
    X(prepare, int, void *connection, const char *query, void **statement)                         \
    X(prepare_error, const char *, void *statement)                                                \
    X(destroy_prepare, void, void **statement)                                                     \
    X(execute_prepared_streaming, int, void *statement, struct duckdb_result *result)              \
    X(result_error, const char *, struct duckdb_result *result)                                    \
    X(result_error_type, int, struct duckdb_result *result)                                        \
    X(destroy_result, void, struct duckdb_result *result)                                          \
    X(column_count, uint64_t, struct duckdb_result *result)                                        \
    X(fetch_chunk, void *, struct duckdb_result result)                                            \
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
    size_t granted; /* bytes, by all jobs */
};

enum {
    OUT_OF_MEMORY = 33, /* DUCKDB_ERROR_OUT_OF_MEMORY */
    IDLE_BYTES = 1 << 20
};

/* The core's one global: starting DuckDB takes longer than most jobs, and a library is loaded once
 * for a process anyway. Once started, only `granted` changes. */
static struct duckdb duckdb;
static pthread_mutex_t duckdb_mutex = PTHREAD_MUTEX_INITIALIZER;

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

static bool fail_with(const char *message, struct error *error)
{
    message = message ? message : "no reason is given";
    return FAIL(error, "the Parquet file cannot be read: %.*s", (int)strcspn(message, "\n"),
                message);
}

static bool explain_result(struct duckdb_result *result, struct error *error)
{
    return duckdb.result_error_type(result) == OUT_OF_MEMORY
               ? FAIL_MEMORY(error)
               : fail_with(duckdb.result_error(result), error);
}

static bool execute(const char *statement)
{
    void *connection = NULL;
    bool executed = duckdb.connect(duckdb.instance, &connection) == 0 &&
                    duckdb.query(connection, statement, NULL) == 0;
    duckdb.disconnect(&connection);
    return executed;
}

/* It has no threads of its own and loads no extensions. No query holds any text of a user's, and
 * files reach it as descriptors, whose numbers are reused: so nothing may be cached by path. */
static bool start(struct error *error)
{
    static const char *const settings[][2] = {
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
        {"allow_community_extensions", "false"},
        {"allow_persistent_secrets", "false"},
        {"enable_external_file_cache", "false"},
        {"temp_directory", ""},
        {"threads", "1"},
    };
    if (!load_library(&duckdb, error)) {
        return false;
    }
    void *config = NULL;
    int status = duckdb.create_config(&config);
    for (size_t i = 0; status == 0 && i < COUNT_OF(settings); i++) {
        status = duckdb.set_config(config, settings[i][0], settings[i][1]);
    }
    bool started = status == 0 && duckdb.open_ext(NULL, &duckdb.instance, config, NULL) == 0 &&
                   execute("SET GLOBAL TimeZone = 'UTC'");
    duckdb.destroy_config(&config);
    if (!started) {
        duckdb.close(&duckdb.instance);
    }
    return started ||
           FAIL_AS(error, ERROR_SYSTEM,
                   "DuckDB's library did not start; install-duckdb.sh installs one that fits");
}

/* The caller holds the mutex.  */
static void set_granted(size_t bytes)
{
    char statement[64];
    duckdb.granted = bytes;
    snprintf(statement, sizeof statement, "SET memory_limit = '%zu bytes'", bytes + IDLE_BYTES);
    execute(statement);
}

static void end_grant(void *bytes)
{
    pthread_mutex_lock(&duckdb_mutex);
    duckdb.granted -= *(size_t *)bytes;
    pthread_mutex_unlock(&duckdb_mutex);
}

bool duckdb_grant_memory(struct arena *arena, size_t bytes, struct error *error)
{
    size_t *grant = ARENA_NEW(arena, size_t, 1);
    if (!grant || !arena_charge(arena, bytes) || !arena_defer(arena, end_grant, grant)) {
        return FAIL_MEMORY(error);
    }
    pthread_mutex_lock(&duckdb_mutex);
    bool started = duckdb.instance || start(error);
    if (started) {
        *grant = bytes;
        set_granted(duckdb.granted + bytes);
    }
    pthread_mutex_unlock(&duckdb_mutex);
    return started;
}

static bool take_rows(const struct context *context, struct duckdb_result *result,
                      duckdb_taker take, void *data, struct error *error)
{
    size_t count = duckdb.column_count(result);
    struct duckdb_values *columns = ARENA_NEW(context->arena, struct duckdb_values, count);
    if (!columns) {
        return FAIL_MEMORY(error);
    }
    for (void *chunk; (chunk = duckdb.fetch_chunk(*result));) {
        for (size_t i = 0; i < count; i++) {
            void *vector = duckdb.data_chunk_get_vector(chunk, i);
            columns[i] = (struct duckdb_values){duckdb.vector_get_data(vector),
                                                duckdb.vector_get_validity(vector)};
        }
        bool taken = take(data, columns, duckdb.data_chunk_get_size(chunk), error);
        duckdb.destroy_data_chunk(&chunk);
        if (!taken || !context_may_continue(context, error)) {
            return false;
        }
    }
    /* Damage in the middle of a file ends the rows as its end would. */
    return !duckdb.result_error(result) || explain_result(result, error);
}

bool duckdb_select(const struct context *context, const char *query, duckdb_taker take, void *data,
                   struct error *error)
{
    void *connection = NULL;
    void *statement = NULL;
    struct duckdb_result result = {0};
    bool selected;
    if (duckdb.connect(duckdb.instance, &connection) != 0) {
        selected = FAIL_MEMORY(error);
    } else if (duckdb.prepare(connection, query, &statement) != 0) {
        selected = fail_with(duckdb.prepare_error(statement), error);
    } else if (duckdb.execute_prepared_streaming(statement, &result) != 0) {
        selected = explain_result(&result, error);
    } else {
        selected = take_rows(context, &result, take, data, error);
    }
    duckdb.destroy_result(&result);
    duckdb.destroy_prepare(&statement);
    duckdb.disconnect(&connection);
    return selected;
}
