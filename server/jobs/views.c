#include "server/jobs/views.h"

#include <math.h>

#include "server/runtime/clock.h"

void view_add_time(struct buffer *out, const char *key, int64_t timestamp)
{
    if (timestamp == 0) {
        json_add_string(out, key, NULL);
    } else {
        const struct timestamp_text time = clock_format(timestamp);
        json_add_raw(out, key, TEXT("\""));
        buffer_puts(out, time.text);
        buffer_append(out, TEXT("\""));
    }
}

static void add_times(struct buffer *out, const struct job_record *job)
{
    view_add_time(out, "created_at", job->created_at);
    view_add_time(out, "started_at", job->started_at);
    view_add_time(out, "finished_at", job->finished_at);
    if (job->started_at && job->finished_at) {
        const int64_t duration = job->finished_at - job->started_at;
        char fraction[] = ".000000";
        for (int64_t rest = duration % MICROSECONDS_PER_SECOND, place = 6; rest > 0; rest /= 10) {
            fraction[place--] = (char)('0' + rest % 10);
        }
        json_add_integer(out, "duration_seconds", duration / MICROSECONDS_PER_SECOND);
        buffer_puts(out, fraction);
    } else {
        json_add_string(out, "duration_seconds", NULL);
    }
}

static void add_submission(struct buffer *out, const struct job_record *job)
{
    json_add_string(out, "submitted_by", job->submitted_by[0] ? job->submitted_by : NULL);
    if (job->policy) {
        json_begin_object(out, "policy");
        json_add_string(out, "name", job->policy);
        json_add_integer(out, "version", job->policy_version);
        json_end_object(out);
    } else {
        json_add_string(out, "policy", NULL);
    }
}

void view_waiver(struct buffer *out, const struct waiver_record *waiver)
{
    json_begin_object(out, NULL);
    json_add_integer(out, "check", waiver->check);
    json_add_string(out, "reason", waiver->reason);
    json_add_string(out, "actor", waiver->actor);
    view_add_time(out, "at", waiver->created_at);
    json_end_object(out);
}

struct view_link {
    const char *key;
    const char *prefix;
    const char *suffix;
};

enum {
    LINK_COUNT = 3
};

static const struct view_link job_links[LINK_COUNT] = {
    {"self", "/v1/jobs/", ""},
    {"run", "/v1/runs/", ""},
    {"report", "/v1/runs/", "/report.html"},
};

static const struct view_link run_links[LINK_COUNT] = {
    {"self", "/v1/runs/", ""},
    {"samples", "/v1/runs/", "/samples"},
    {"report", "/v1/runs/", "/report.html"},
};

static void add_links(struct buffer *out, const struct view_link links[LINK_COUNT],
                      const char *base_url, const char *id)
{
    json_begin_object(out, "links");
    for (size_t i = 0; i < LINK_COUNT; i++) {
        /* Only the operator's URL can need escaping. */
        json_add_raw(out, links[i].key, TEXT("\""));
        if (*base_url) {
            json_write_escaped(out, text_of(base_url));
        }
        buffer_puts(out, links[i].prefix);
        buffer_puts(out, id);
        buffer_puts(out, links[i].suffix);
        buffer_append(out, TEXT("\""));
    }
    json_end_object(out);
}

void view_progress(struct buffer *out, const struct job_progress *progress)
{
    json_add_number(out, "progress", floor(progress->fraction * 1000) / 1000);
    json_add_string(out, "stage", progress->stage[0] ? progress->stage : NULL);
}

void view_job(struct buffer *out, const struct job_record *job, const struct job_progress *progress,
              const char *base_url)
{
    const struct job_progress at_rest = {.fraction = job_has_ended(job->status)};
    json_begin_object(out, NULL);
    json_add_string(out, "id", job->id);
    json_add_string(out, "status", job_status_names[job->status]);
    view_progress(out, progress ? progress : &at_rest);
    json_add_members(out, job->summary);
    add_submission(out, job);
    add_times(out, job);
    add_links(out, job_links, base_url, job->id);
    json_end_object(out);
}

void view_run(struct buffer *out, const struct stored_run *run)
{
    json_begin_object(out, NULL);
    json_add_string(out, "id", run->record.id);
    json_add_members(out, run->document);
    add_submission(out, &run->record);
    json_begin_array(out, "waivers");
    for (size_t i = 0; i < run->waivers.count; i++) {
        view_waiver(out, &run->waivers.items[i]);
    }
    json_end_array(out);
    add_times(out, &run->record);
    add_links(out, run_links, "", run->record.id);
    json_end_object(out);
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
