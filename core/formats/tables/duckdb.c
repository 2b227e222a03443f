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
    X(result_error, const char *, struct duckdb_result *result)                                    \
    X(result_error_type, int, struct duckdb_result *result)                                        \
    X(destroy_result, void, struct duckdb_result *result)                                          \
    X(create_logical_type, void *, int type)                                                       \
    X(destroy_logical_type, void, void **type)                                                     \
    X(create_scalar_function, void *, void)                                                        \
    X(destroy_scalar_function, void, void **function)                                              \
    X(scalar_function_set_name, void, void *function, const char *name)                            \
    X(scalar_function_set_varargs, void, void *function, void *type)                               \
    X(scalar_function_set_return_type, void, void *function, void *type)                           \
    X(scalar_function_set_special_handling, void, void *function)                                  \
    X(scalar_function_set_volatile, void, void *function)                                          \
    X(scalar_function_set_function, void, void *function, void (*call)(void *, void *, void *))    \
    X(scalar_function_set_error, void, void *call, const char *message)                            \
    X(register_scalar_function, int, void *connection, void *function)                             \
    X(data_chunk_get_column_count, uint64_t, void *chunk)                                          \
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
    TYPE_BOOLEAN = 1,
    TYPE_ANY = 34,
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

static bool explain_result(struct duckdb_result *result, struct error *error)
{
    const char *message = duckdb.result_error(result);
    message = message ? message : "no reason is given";
    return duckdb.result_error_type(result) == OUT_OF_MEMORY
               ? FAIL_MEMORY(error)
               : FAIL(error, "the Parquet file cannot be read: %.*s", (int)strcspn(message, "\n"),
                      message);
}

struct duckdb_selection {
    const struct context *context;
    duckdb_taker take;
    void *data;
    struct duckdb_values *columns;
    struct error *error;
    bool failed;
};

/* The SQL function take(selection, column...). It sees the scan's own vectors, where a query's
 * result would be a copy of them, with every long string written out for each of its rows. */
static void take_chunk(void *call, void *chunk, void *output)
{
    (void)output;
    size_t rows = duckdb.data_chunk_get_size(chunk);
    if (!rows) {
        return;
    }
    struct duckdb_selection *selection =
        *(struct duckdb_selection **)duckdb.vector_get_data(duckdb.data_chunk_get_vector(chunk, 0));
    size_t count = duckdb.data_chunk_get_column_count(chunk) - 1;
    if (!selection->columns) {
        selection->columns = ARENA_NEW(selection->context->arena, struct duckdb_values, count);
    }
    for (size_t i = 0; selection->columns && i < count; i++) {
        void *vector = duckdb.data_chunk_get_vector(chunk, i + 1);
        selection->columns[i] = (struct duckdb_values){duckdb.vector_get_data(vector),
                                                       duckdb.vector_get_validity(vector)};
    }
    if (!(selection->columns || FAIL_MEMORY(selection->error)) ||
        !context_may_continue(selection->context, selection->error) ||
        !selection->take(selection->data, selection->columns, rows, selection->error)) {
        selection->failed = true;
        duckdb.scalar_function_set_error(call, "stopped");
    }
}

static bool register_take(void)
{
    void *connection = NULL;
    void *function = duckdb.create_scalar_function();
    void *any = duckdb.create_logical_type(TYPE_ANY);
    void *boolean = duckdb.create_logical_type(TYPE_BOOLEAN);
    duckdb.scalar_function_set_name(function, "take");
    duckdb.scalar_function_set_varargs(function, any);
    duckdb.scalar_function_set_return_type(function, boolean);
    duckdb.scalar_function_set_special_handling(function); /* it is called for nulls too */
    duckdb.scalar_function_set_volatile(function);
    duckdb.scalar_function_set_function(function, take_chunk);
    bool registered = duckdb.connect(duckdb.instance, &connection) == 0 &&
                      duckdb.register_scalar_function(connection, function) == 0;
    duckdb.disconnect(&connection);
    duckdb.destroy_logical_type(&any);
    duckdb.destroy_logical_type(&boolean);
    duckdb.destroy_scalar_function(&function);
    return registered;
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
        {"async_threads", "0"},

    };
    /* A scan needs only these two, and others take time quadratic in the number of columns. */
    static const char keep_two_optimizers[] =
        "SET VARIABLE others = (SELECT string_agg(name, ',') FROM duckdb_optimizers() "
        "WHERE name NOT IN ('filter_pushdown', 'unused_columns'));"
        "SET disabled_optimizers = getvariable('others')";
    if (!load_library(&duckdb, error)) {
        return false;
    }
    void *config = NULL;
    int status = duckdb.create_config(&config);
    for (size_t i = 0; status == 0 && i < COUNT_OF(settings); i++) {
        status = duckdb.set_config(config, settings[i][0], settings[i][1]);
    }
    bool started =
        status == 0 && duckdb.open_ext(NULL, &duckdb.instance, config, NULL) == 0 &&
        execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL disable_parquet_prefetching = true") &&
        execute(keep_two_optimizers) && register_take();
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

bool duckdb_select(const struct context *context, const char *columns, const char *from,
                   duckdb_taker take, void *data, struct error *error)
{
    struct duckdb_selection selection = {context, take, data, .error = error};
    const char *query =
        columns && from
            ? arena_printf(context->arena, "SELECT count(take(%ju::UBIGINT, %s)) FROM %s",
                           (uintmax_t)(uintptr_t)&selection, columns, from)
            : NULL;
    void *connection = NULL;
    if (!query || duckdb.connect(duckdb.instance, &connection) != 0) {
        return FAIL_MEMORY(error);
    }
    struct duckdb_result result = {0};
    bool selected = duckdb.query(connection, query, &result) == 0 ||
                    (!selection.failed && explain_result(&result, error));
    duckdb.destroy_result(&result);
    duckdb.disconnect(&connection);
    return selected;
}
