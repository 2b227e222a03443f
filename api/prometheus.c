/* GET /metrics, in Prometheus's text format. No label comes from a user, so the series are few. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/reply.h"
#include "api/routes.h"
#include "server/runtime/files.h"
#include "server/store/deliveries.h"

static void declare(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_number(struct buffer *out, const char *name, uint64_t value, const char *help)
{
    declare(out, name, text_ends_with_any_case(text_of(name), "_total") ? "counter" : "gauge",
            help);
    buffer_printf(out, "%s %" PRIu64 "\n", name, value);
}

static const char *label_of(size_t route)
{
    return route < route_count ? routes[route].label : "other";
}

static void write_requests(struct buffer *out, const struct route_statistics *statistics)
{
    static const char *const classes[] = {"none", "1xx", "2xx", "3xx", "4xx", "5xx"};
    declare(out, "assay_http_requests_total", "counter", "Requests, by route and class of status.");
    for (size_t route = 0; route <= route_count; route++) {
        for (size_t i = 0; i < COUNT_OF(classes); i++) {
            const uint64_t count = atomic_load(&statistics[route].replies[i]);
            if (count > 0) {
                buffer_printf(out,
                              "assay_http_requests_total{route=\"%s\",status=\"%s\"} %" PRIu64 "\n",
                              label_of(route), classes[i], count);
            }
        }
    }
    const char *name = "assay_http_request_seconds";
    declare(out, name, "histogram", "Time to answer a request, any ?wait= included.");
    for (size_t route = 0; route <= route_count; route++) {
        histogram_write(out, &statistics[route].durations, name, "route", label_of(route));
    }
}

static void write_by_status(struct buffer *out, const char *name,
                            const struct histogram histograms[JOB_STATUS_COUNT], const char *help)
{
    declare(out, name, "histogram", help);
    for (size_t i = 0; i < JOB_STATUS_COUNT; i++) {
        histogram_write(out, &histograms[i], name, "status", job_status_names[i]);
    }
}

/* While the database is away these series are left out, since the others matter most then. */
static void write_stored(struct buffer *out, struct store *store)
{
    struct job_totals totals;
    int64_t deliveries;
    struct error error;
    if (!store_count_jobs(store, out->arena, NULL, &totals, &error) ||
        !store_count_deliveries(store, &deliveries, &error)) {
        out->failed = out->failed || error.kind == ERROR_MEMORY;
        return;
    }
    write_number(out, "assay_outbox_pending", (uint64_t)deliveries, "Deliveries not yet made.");
    declare(out, "assay_jobs", "gauge", "Jobs in the store, by status.");
    for (size_t i = 0; i < JOB_STATUS_COUNT; i++) {
        buffer_printf(out, "assay_jobs{status=\"%s\"} %" PRId64 "\n", job_status_names[i],
                      totals.counts[i]);
    }
}

static void write_jobs(struct buffer *out, const struct job_statistics *statistics)
{
    declare(out, "assay_verdicts_total", "counter", "Jobs ended, by verdict.");
    for (size_t i = 0; i < VERDICT_COUNT; i++) {
        buffer_printf(out, "assay_verdicts_total{verdict=\"%s\"} %" PRIuFAST64 "\n",
                      verdict_names[i], atomic_load(&statistics->verdicts[i]));
    }
    write_by_status(out, "assay_job_queue_seconds", statistics->waits, "Time spent queued.");
    write_by_status(out, "assay_job_run_seconds", statistics->durations, "Time spent running.");
}

static void write_memory(struct buffer *out, struct resources *resources)
{
    write_number(out, "assay_job_memory_bytes", atomic_load(&resources->memory.used),
                 "Memory that running jobs hold.");
    write_number(out, "assay_job_memory_limit_bytes", resources->memory.limit, "--total-memory.");
    struct text pages; /* the size in all, then the resident part */
    struct error ignored;
    if (file_read_small(out->arena, "/proc/self/statm", &pages, &ignored)) {
        const uint64_t resident = strtoull(strchrnul(pages.data, ' '), NULL, 10);
        write_number(out, "process_resident_memory_bytes",
                     resident * (uint64_t)sysconf(_SC_PAGESIZE), "Resident memory.");
    }
}

void prometheus_show(struct api_call *call)
{
    struct api *api = call->api;
    struct buffer out = {.arena = call->arena};
    declare(&out, "assay_build_info", "gauge", "The version, as a label.");
    buffer_puts(&out, "assay_build_info{version=\"" ASSAY_VERSION "\"} 1\n");
    write_number(&out, "assay_store_writable", store_is_writable(api->store),
                 "0 while the database cannot be written.");
    write_stored(&out, api->store);
    write_number(&out, "assay_http_connections", atomic_load(&api->connection_count),
                 "Open connections.");
    write_number(&out, "assay_http_waiters", atomic_load(&api->waiter_count),
                 "Requests that are waiting for a job.");
    write_jobs(&out, workers_statistics(api->workers));
    write_memory(&out, api->resources);
    write_requests(&out, api->statistics);
    reply_buffer(call, 200, "text/plain; version=0.0.4; charset=utf-8", &out);
}
