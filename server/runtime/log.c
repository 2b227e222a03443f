/* Lines gather in one of two fixed buffers while a thread writes the other. When the reader falls
 * so far behind that both are full, lines are counted instead, and the count is logged. */
#include "server/runtime/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "server/runtime/clock.h"
#include "server/runtime/files.h"
#include "server/runtime/thread.h"

enum {
    LINE_BYTES = 4096,
    TEXT_BYTES = 1024, /* of one field, as written */
    BATCH_BYTES = 4 << 20,
    BATCH_PAUSE = 2000,
    LAST_WRITE_SECONDS = 2
};

static const char *const level_names[] = {"info", "warning", "error", "notice"};

struct batch {
    size_t size;
    char bytes[BATCH_BYTES];
};

static struct batch batches[2];

static struct {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    enum log_level least;
    size_t filling; /* the index of the batch that takes new lines */
    size_t dropped;
    bool running;
} sink = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

struct line {
    size_t size;
    char bytes[LINE_BYTES];
};

static void put(struct line *line, struct text text)
{
    memcpy(line->bytes + line->size, text.data, text.size);
    line->size += text.size;
}

/* Cuts a long text short, and writes '?' for each byte that is not UTF-8. */
static void put_string(struct line *line, const char *string)
{
    const size_t end = line->size + TEXT_BYTES;
    size_t valid = 0;
    put(line, TEXT("\""));
    for (struct text rest = text_of(string); rest.size > 0; rest.data++, rest.size--) {
        const unsigned char byte = (unsigned char)rest.data[0];
        const bool continues_character = valid > 0 && (byte & 0xC0) == 0x80;
        if (line->size >= end && !continues_character) {
            break;
        }
        valid = valid > 0 ? valid : text_utf8_prefix(rest);
        if (valid == 0) {
            put(line, TEXT("?"));
            continue;
        }
        valid--;
        if (byte < 0x20 || byte == '"' || byte == '\\' || byte == 0x7F) {
            line->size += (size_t)sprintf(line->bytes + line->size, "\\u%04x", byte);
        } else {
            line->bytes[line->size++] = (char)byte;
        }
    }
    put(line, TEXT("\""));
}

static void put_field(struct line *line, struct log_field field)
{
    const size_t most = strlen(field.key) + TEXT_BYTES + 32;
    if ((field.is_text && !field.text) || line->size + most > LINE_BYTES) {
        return;
    }
    put(line, line->size == 0 ? TEXT("{\"") : TEXT(",\""));
    put(line, text_of(field.key));
    put(line, TEXT("\":"));
    if (field.is_text) {
        put_string(line, field.text);
    } else {
        line->size += (size_t)sprintf(line->bytes + line->size, "%" PRId64, field.number);
    }
}

static void enqueue(const struct line *line)
{
    pthread_mutex_lock(&sink.mutex);
    struct batch *batch = &batches[sink.filling];
    if (batch->size + line->size > BATCH_BYTES) {
        sink.dropped++;
    } else {
        if (batch->size == 0) {
            pthread_cond_signal(&sink.changed);
        }
        memcpy(batch->bytes + batch->size, line->bytes, line->size);
        batch->size += line->size;
    }
    pthread_mutex_unlock(&sink.mutex);
}

void log_write(enum log_level level, const char *event, const struct log_field *fields)
{
    if (level < sink.least) {
        return;
    }
    struct timestamp_text time = clock_format(clock_now());
    memcpy(strchr(time.text, '.') + sizeof "000", "Z", sizeof "Z"); /* cut to milliseconds */
    struct line line;
    line.size = 0;
    put_field(&line, LOG_TEXT("time", time.text));
    put_field(&line, LOG_TEXT("level", level_names[level]));
    put_field(&line, LOG_TEXT("event", event));
    for (; fields->key; fields++) {
        put_field(&line, *fields);
    }
    put(&line, TEXT("}\n"));
    enqueue(&line);
}

/* False once the log has stopped and nothing is left. */
static bool write_batch(void)
{
    pthread_mutex_lock(&sink.mutex);
    struct batch *batch = &batches[sink.filling];
    while (batch->size == 0 && sink.running) {
        pthread_cond_wait(&sink.changed, &sink.mutex);
    }
    const size_t dropped = sink.dropped;
    sink.dropped = 0;
    sink.filling ^= 1;
    pthread_mutex_unlock(&sink.mutex);

    const struct text lines = {batch->bytes, batch->size};
    /* There is nowhere to report that the log cannot be written. */
    (void)file_write_all(STDERR_FILENO, lines);
    batch->size = 0;
    if (dropped > 0) {
        LOG(LOG_ERROR, "log_lines_dropped", LOG_NUMBER("count", dropped));
    }
    return lines.size > 0;
}

static void *write_batches(void *unused)
{
    while (write_batch()) {
        clock_sleep(BATCH_PAUSE);
    }
    return unused;
}

bool log_start(const char *least, struct error *error)
{
    while (strcmp(least, level_names[sink.least]) != 0) {
        if (++sink.least == LOG_NOTICE) {
            return FAIL(error, "--log-level: expected info, warning or error");
        }
    }
    sink.running = true;
    return thread_start(&sink.thread, write_batches, NULL, error);
}

void log_stop(void)
{
    pthread_mutex_lock(&sink.mutex);
    sink.running = false;
    pthread_cond_signal(&sink.changed);
    pthread_mutex_unlock(&sink.mutex);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LAST_WRITE_SECONDS;
    if (pthread_timedjoin_np(sink.thread, NULL, &deadline) != 0) {
        pthread_detach(sink.thread);
    }
}
