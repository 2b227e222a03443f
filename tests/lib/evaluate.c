#include "tests/lib/evaluate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "server/runtime/pool.h"

static const size_t MEMORY_LIMIT = (size_t)1 << 30;

static json_t *parse_quoted(const char *text)
{
    char *copy = strdup(text);
    for (char *c = copy; c && *c; c++) {
        *c = (char)(*c == '\'' ? '"' : *c);
    }
    json_error_t error;
    json_t *json = json_loads(copy, JSON_REJECT_DUPLICATES, &error);
    if (!json) {
        fprintf(stderr, "the test's JSON is wrong: %s at %d\n", error.text, error.position);
        abort();
    }
    free(copy);
    return json;
}

static json_t *evaluate_in(const struct context *context, const json_t *request,
                           const struct job_host *host)
{
    struct validation validation = {.arena = context->arena};
    const struct job *job = job_parse(request, &validation);
    struct job_output output;
    struct error error;
    if (!job) {
        return run_without_results(request, "failed", problem_of_validation(&validation));
    }
    if (!job_evaluate(context, job, host, &output, &error)) {
        return run_without_results(request, "failed", problem_of_error(&error));
    }
    json_put(&output.run, "samples", output.samples);
    return output.run;
}

json_t *evaluate_with_host(json_t *request, const struct job_host *host)
{
    struct executor *pool = pool_create(2);
    struct context context = {.arena = arena_create(MEMORY_LIMIT, NULL), .executor = pool};
    json_t *run = evaluate_in(&context, request, host);
    arena_destroy(context.arena);
    pool_destroy(pool);
    json_decref(request);
    return run;
}

static const struct job_host INLINE_ONLY = {.refs.data_root = -1};

json_t *evaluate_job(json_t *request)
{
    return evaluate_with_host(request, &INLINE_ONLY);
}

json_t *evaluate_text(const char *request)
{
    return evaluate_job(parse_quoted(request));
}

bool evaluate_survives_each_failure(const char *request)
{
    json_t *job = parse_quoted(request);
    json_t *expected = evaluate_job(json_incref(job));
    bool survives = json_is_null(json_object_get(expected, "error"));
    if (!survives) {
        json_dumpf(json_object_get(expected, "error"), stderr, 0);
    }
    for (size_t allowed = 0, fired = 1; survives && fired; allowed++) {
        struct context context = {.arena = arena_create(MEMORY_LIMIT, NULL)};
        arena_fail_after(context.arena, allowed);
        json_t *run = evaluate_in(&context, job, &INLINE_ONLY);
        const char *code = json_string_value(json_at(run, "error/code"));
        fired = arena_has_failed(context.arena);
        survives = code ? fired && strcmp(code, "out_of_memory") == 0 : json_equal(run, expected);
        if (!survives) {
            fprintf(stderr, "after %zu allocations: ", allowed);
            json_dumpf(code ? json_object_get(run, "error") : run, stderr, 0);
        }
        json_decref(run);
        arena_destroy(context.arena);
    }
    json_decref(expected);
    json_decref(job);
    return survives;
}

static bool open_bytes(void *user_data, const struct context *context, const char *ref,
                       int *descriptor, struct error *error)
{
    (void)context;
    const struct text *bytes = user_data;
    *descriptor = memfd_create(ref, MFD_CLOEXEC);
    return write(*descriptor, bytes->data, bytes->size) == (ssize_t)bytes->size ||
           FAIL_AS(error, ERROR_SYSTEM, "cannot hold the bytes");
}

void evaluate_with_bytes(const char *request, const void *bytes, size_t size)
{
    struct text text = {bytes, size};
    struct job_host host = {
        .refs = {
            .data_root = -1, .open = open_bytes, .user_data = &text, .expanded_limit = 16 << 20}};
    struct context context = {.arena = arena_create(MEMORY_LIMIT, NULL)};
    json_t *job = parse_quoted(request);
    json_t *run = evaluate_in(&context, job, &host);
    if (json_at(run, "error/errors")) {
        json_dumpf(json_object_get(run, "error"), stderr, 0);
        abort(); /* the fuzzer would never reach its parser */
    }
    json_decref(run);
    json_decref(job);
    arena_destroy(context.arena);
}

json_t *json_at(const json_t *value, const char *path)
{
    while (value && *path) {
        size_t size = strcspn(path, "/");
        value = json_is_array(value) ? json_array_get(value, strtoul(path, NULL, 10))
                                     : json_object_getn(value, path, size);
        path += size + (path[size] == '/');
    }
    return (json_t *)value;
}

double result_value(const json_t *run, const char *key)
{
    const json_t *value =
        json_object_get(json_object_get(json_object_get(run, "results"), key), "value");
    return json_is_number(value) ? json_number_value(value) : NAN;
}
