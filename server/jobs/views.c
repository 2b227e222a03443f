#include "server/jobs/views.h"

#include <inttypes.h>

#include "server/runtime/clock.h"

static void put_string(struct buffer *out, const char *name, const char *plain_value)
{
    buffer_puts(out, name);
    buffer_append(out, TEXT("\""));
    buffer_puts(out, plain_value);
    buffer_append(out, TEXT("\""));
}

static void put_time(struct buffer *out, const char *name, int64_t timestamp)
{
    if (timestamp == 0) {
        buffer_puts(out, name);
        buffer_append(out, TEXT("null"));
    } else {
        const struct timestamp_text time = clock_format(timestamp);
        put_string(out, name, time.text);
    }
}

/* The members of a stored object, which is never empty. */
static void put_members(struct buffer *out, struct text object)
{
    buffer_append(out, TEXT(","));
    buffer_append(out, (struct text){object.data + 1, object.size - 2});
}

static void put_times(struct buffer *out, const struct job_record *job)
{
    put_time(out, ",\"created_at\":", job->created_at);
    put_time(out, ",\"started_at\":", job->started_at);
    put_time(out, ",\"finished_at\":", job->finished_at);
    if (job->started_at && job->finished_at) {
        const int64_t duration = job->finished_at - job->started_at;
        buffer_printf(out, ",\"duration_seconds\":%" PRId64 ".%06" PRId64,
                      duration / MICROSECONDS_PER_SECOND, duration % MICROSECONDS_PER_SECOND);
    } else {
        buffer_append(out, TEXT(",\"duration_seconds\":null"));
    }
}

struct link {
    const char *opening;
    const char *folder;
    const char *ending;
};

enum {
    LINK_COUNT = 3
};

static const struct link job_links[LINK_COUNT] = {
    {",\"links\":{\"self\":\"", "/v1/jobs/", "\""},
    {",\"run\":\"", "/v1/runs/", "\""},
    {",\"report\":\"", "/v1/runs/", "/report.html\"}"},
};

static const struct link run_links[LINK_COUNT] = {
    {",\"links\":{\"self\":\"", "/v1/runs/", "\""},
    {",\"samples\":\"", "/v1/runs/", "/samples\""},
    {",\"report\":\"", "/v1/runs/", "/report.html\"}"},
};

static void put_links(struct buffer *out, const struct link links[LINK_COUNT], const char *base_url,
                      const char *id)
{
    for (size_t i = 0; i < LINK_COUNT; i++) {
        const char *const parts[] = {links[i].opening, base_url, links[i].folder, id,
                                     links[i].ending};
        for (size_t part = 0; part < COUNT_OF(parts); part++) {
            buffer_puts(out, parts[part]);
        }
    }
}

void view_progress(struct buffer *out, const struct progress *progress)
{
    const int thousandths = (int)(progress->fraction * 1000);
    buffer_printf(out, "\"progress\":%d.%03d,\"stage\":", thousandths / 1000, thousandths % 1000);
    view_value(out, json_of_string(progress->stage[0] ? progress->stage : NULL));
}

void view_job(struct buffer *out, const struct job_record *job, const struct progress *progress,
              const char *base_url)
{
    put_string(out, "{\"id\":", job->id);
    put_string(out, ",\"status\":", job_status_names[job->status]);
    if (progress) {
        buffer_append(out, TEXT(","));
        view_progress(out, progress);
    } else {
        buffer_puts(out, job_has_ended(job->status) ? ",\"progress\":1,\"stage\":null"
                                                    : ",\"progress\":0,\"stage\":null");
    }
    put_members(out, job->summary);
    put_times(out, job);
    put_links(out, job_links, base_url, job->id);
    buffer_append(out, TEXT("}"));
}

void view_run(struct buffer *out, const struct stored_run *run)
{
    put_string(out, "{\"id\":", run->record.id);
    put_members(out, run->document);
    put_times(out, &run->record);
    put_links(out, run_links, "", run->record.id);
    buffer_append(out, TEXT("}"));
}

json_t *view_run_tree(struct arena *arena, const struct stored_run *run)
{
    struct buffer text = {.arena = arena};
    view_run(&text, run);
    return text.failed ? NULL : view_parse(arena, buffer_text(&text));
}

json_t *view_parse(struct arena *arena, struct text json)
{
    return json_owned_by(arena, json_loadb(json.data, json.size, 0, NULL));
}

json_t *view_time(int64_t timestamp)
{
    const struct timestamp_text time = clock_format(timestamp);
    return json_string(time.text);
}

void view_value(struct buffer *out, json_t *value)
{
    json_write(out, value, 0);
    json_decref(value);
}
