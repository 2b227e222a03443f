/* The log: one JSON object a line, on standard error. Logging never allocates and never waits for
 * the log's reader, so it works when memory is short and cannot stall a request. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

enum log_level {
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR,
    LOG_NOTICE /* the start and the stop, which are always written */
};

struct log_field {
    const char *key;
    bool is_text;
    const char *text; /* NULL leaves the field out */
    int64_t number;
};

#define LOG_TEXT(key, value) ((struct log_field){(key), true, (value), 0})
#define LOG_NUMBER(key, value) ((struct log_field){(key), false, NULL, (int64_t)(value)})

/* LOG(LOG_INFO, "job_ended", LOG_TEXT("job", id), ...) */
#define LOG(level, event, ...)                                                                     \
    log_write((level), (event), (const struct log_field[]){__VA_ARGS__, {0}})

void log_write(enum log_level level, const char *event, const struct log_field *fields);

/* Lines below `least`, which is "info", "warning" or "error", are not written. */
bool log_start(const char *least, struct error *error);

/* Writes what is left, unless the reader has stopped reading. */
void log_stop(void);
