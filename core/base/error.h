/* A fallible function returns bool and fills the error passed to it. Callers prefix their context.
 */
#pragma once

#include <stdbool.h>

/* name, problem code, HTTP status, title */
#define ERROR_KINDS(X)                                                                             \
    X(ERROR_INPUT, "invalid_input", 422, "An input cannot be scored")                              \
    X(ERROR_LIMIT, "limit_exceeded", 413, "An input is past a limit")                              \
    X(ERROR_MEMORY, "out_of_memory", 507, "The job ran out of memory")                             \
    X(ERROR_CANCELLED, "cancelled", 409, "The job was cancelled")                                  \
    X(ERROR_SYSTEM, "system_error", 500, "The system refused an operation")

enum error_kind {
#define ERROR_NAME(name, code, status, title) name,
    ERROR_KINDS(ERROR_NAME)
#undef ERROR_NAME
};

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
    enum error_kind kind;
    char message[768];
};

void error_set(struct error *error, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);

/* Turns "message" into "prefix: message". */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Each is false, for `return FAIL(error, ...)`. Macros, so that analysers see the value. */
#define FAIL_AS(error, kind, ...) (error_set((error), (kind), __VA_ARGS__), false)
#define FAIL(error, ...) FAIL_AS(error, ERROR_INPUT, __VA_ARGS__)
#define FAIL_MEMORY(error)                                                                         \
    FAIL_AS(error, ERROR_MEMORY, "the work needs more memory than is allowed or available")
#define FAIL_WITHIN(error, ...) (error_prefix((error), __VA_ARGS__), false)
