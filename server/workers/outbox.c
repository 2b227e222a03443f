/* Each destination has a thread of its own, so one that hangs holds up no other. A delivery is
 * claimed before it is sent, so that one server sends it. It is removed only after it has been
 * accepted, and a crash in between repeats it under the same id. */
#include "server/workers/outbox.h"

#include <stdlib.h>
#include <sys/param.h>

#include "core/base/digest.h"
#include "server/jobs/views.h"
#include "server/outbound/mlflow.h"
#include "server/outbound/url.h"
#include "server/outbound/webhook.h"
#include "server/runtime/clock.h"
#include "server/runtime/files.h"
#include "server/runtime/log.h"
#include "server/runtime/ticker.h"
#include "server/store/deliveries.h"

enum {
    POLL_PAUSE = 100000,
    DOUBLINGS_LIMIT = 12 /* so the pauses grow from a second to about an hour */
};

struct destination {
    struct outbox *outbox;
    const char *name; /* in the store */
    const char *url;
    bool (*deliver)(struct destination *destination, struct arena *arena,
                    const struct job_record *job, struct error *error);
    struct http_session *http;
    struct ticker *ticker;
    struct webhook_refusal refusal; /* of the latest attempt */
    pthread_mutex_t mutex;          /* guards `sending` */
    const struct delivery *sending; /* the delivery whose claim must be renewed, or NULL */
};

struct outbox {
    const struct settings *settings;
    struct store *store;
    struct webhook_secret secret;
    atomic_bool is_stopping;
    struct destination *destinations;
    const char **names;
    size_t count;
    struct ticker *renewal;
};

static bool deliver_webhook(struct destination *destination, struct arena *arena,
                            const struct job_record *job, struct error *error)
{
    struct outbox *outbox = destination->outbox;
    const char *public_url = outbox->settings->public_url;
    struct buffer body = {.arena = arena};
    json_begin_object(&body, NULL);
    json_add_joined(&body, "type",
                    (const char *const[]){"job.", job_status_names[job->status], NULL});
    view_add_time(&body, "timestamp", job->finished_at);
    json_add_key(&body, TEXT("data"));
    view_job(&body, job, NULL, public_url ? public_url : "");
    json_end_object(&body);
    const struct webhook webhook = {.url = destination->url,
                                    .secret = &outbox->secret,
                                    .id = job->id,
                                    .body = buffer_text(&body),
                                    .cancelled = &outbox->is_stopping,
                                    .refusal = &destination->refusal};
    return body.failed ? FAIL_MEMORY(error) : webhook_deliver(destination->http, &webhook, error);
}

static bool deliver_to_mlflow(struct destination *destination, struct arena *arena,
                              const struct job_record *job, struct error *error)
{
    struct outbox *outbox = destination->outbox;
    struct stored_run stored;
    enum store_status store_status;
    if (!store_find_run(outbox->store, arena, job->id, RUN_DOCUMENT, &stored, &store_status,
                        error)) {
        return false;
    }
    if (store_status) {
        LOG(LOG_WARNING, "run_deleted_before_mlflow", LOG_TEXT("job", job->id));
        return true;
    }
    const char *public_url = outbox->settings->public_url;
    const char *link =
        public_url ? arena_printf(arena, "%s/v1/runs/%s/report.html", public_url, job->id) : NULL;
    const json_t *run = view_run_tree(arena, &stored);
    if (!run || (public_url && !link)) {
        return FAIL_MEMORY(error);
    }
    const struct mlflow_settings mlflow = {destination->url, outbox->settings->mlflow_experiment,
                                           getenv("MLFLOW_TRACKING_TOKEN")};
    return mlflow_log_run(destination->http, &mlflow, run, link, &outbox->is_stopping, error);
}

static void set_sending(struct destination *destination, const struct delivery *delivery)
{
    pthread_mutex_lock(&destination->mutex);
    destination->sending = delivery;
    pthread_mutex_unlock(&destination->mutex);
}

static void renew_claims(void *data)
{
    const struct outbox *outbox = data;
    for (size_t i = 0; i < outbox->count; i++) {
        struct destination *destination = &outbox->destinations[i];
        struct error ignored;
        pthread_mutex_lock(&destination->mutex);
        if (destination->sending) {
            store_postpone_delivery(outbox->store, destination->sending, outbox->settings->lease,
                                    &ignored);
        }
        pthread_mutex_unlock(&destination->mutex);
    }
}

static bool send_delivery(struct destination *destination, struct arena *arena,
                          const struct delivery *delivery, struct error *error)
{
    destination->refusal = (struct webhook_refusal){0};
    if (!destination->http && !(destination->http = http_session_create())) {
        return FAIL_MEMORY(error);
    }
    set_sending(destination, delivery);
    const bool ok = destination->deliver(destination, arena, &delivery->job, error);
    set_sending(destination, NULL);
    return ok;
}

static bool attempt(struct destination *destination, struct arena *arena,
                    const struct delivery *delivery, struct error *error)
{
    struct store *store = destination->outbox->store;
    const struct url_label label = url_label(destination->url);
    if (send_delivery(destination, arena, delivery, error)) {
        LOG(LOG_INFO, "delivered", LOG_TEXT("job", delivery->job.id), LOG_TEXT("to", label.text));
        return store_remove_delivery(store, delivery, error);
    }
    const struct webhook_refusal refusal = destination->refusal;
    LOG(LOG_WARNING, refusal.is_gone ? "delivery_dropped" : "delivery_failed",
        LOG_TEXT("job", delivery->job.id), LOG_TEXT("to", label.text),
        LOG_NUMBER("attempt", delivery->attempt), LOG_TEXT("error", error->message));
    if (refusal.is_gone) {
        return store_remove_delivery(store, delivery, error);
    }
    const int64_t own_pause = MICROSECONDS_PER_SECOND
                              << MIN(delivery->attempt - 1, DOUBLINGS_LIMIT);
    const int64_t asked = MIN(clock_duration(refusal.retry_after_seconds), DELIVERY_LONGEST_PAUSE);
    return store_postpone_delivery(store, delivery, MAX(own_pause, asked), error);
}

/* False if nothing is due, or the store failed. */
static bool attempt_next(struct destination *destination)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct delivery delivery;
    struct error error;
    const bool ok = (arena || FAIL_MEMORY(&error)) &&
                    store_claim_delivery(destination->outbox->store, arena, destination->name,
                                         &delivery, &error) &&
                    (!delivery.job.id || attempt(destination, arena, &delivery, &error));
    if (!ok) {
        LOG(LOG_ERROR, "outbox_failed", LOG_TEXT("error", error.message));
    }
    arena_destroy(arena);
    return ok && delivery.job.id;
}

/* While the store cannot note that a delivery was made, making it would only repeat it. */
static void attempt_due(void *data)
{
    struct destination *destination = data;
    const struct outbox *outbox = destination->outbox;
    while (!atomic_load(&outbox->is_stopping) && store_is_writable(outbox->store) &&
           attempt_next(destination)) {
    }
}

static bool read_secret(struct arena *arena, struct outbox *outbox, struct error *error)
{
    const char *path = outbox->settings->webhook_secret_file;
    struct text text;
    return !path || (file_read_small(arena, path, &text, error) &&
                     (webhook_secret_parse(text_trim(text), &outbox->secret, error) ||
                      FAIL_WITHIN(error, "%s", path)));
}

static void add(struct outbox *outbox, struct destination destination)
{
    for (size_t i = 0; i < outbox->count; i++) {
        if (strcmp(outbox->names[i], destination.name) == 0) {
            return;
        }
    }
    outbox->names[outbox->count] = destination.name;
    outbox->destinations[outbox->count] = destination;
    pthread_mutex_init(&outbox->destinations[outbox->count++].mutex, NULL);
}

/* Many a webhook's URL is itself a secret, so the store and its backups know only its digest. */
static const char *name_of_webhook(struct arena *arena, const char *url)
{
    char *hex = ARENA_NEW(arena, char, DIGEST_HEX_SIZE);
    struct digest digest;
    if (!hex || !digest_of(url, strlen(url), &digest)) {
        return NULL;
    }
    digest_to_hex(&digest, hex);
    return hex;
}

static struct outbox *create(struct arena *arena, const struct settings *settings)
{
    const struct flag_list urls = settings->webhook_urls;
    struct outbox *outbox = ARENA_NEW(arena, struct outbox, 1);
    struct destination *destinations = ARENA_NEW(arena, struct destination, urls.count + 1);
    const char **names = ARENA_NEW(arena, const char *, urls.count + 2);
    if (!outbox || !destinations || !names) {
        return NULL;
    }
    *outbox = (struct outbox){.settings = settings, .destinations = destinations, .names = names};
    for (size_t i = 0; i < urls.count; i++) {
        const char *name = name_of_webhook(arena, urls.items[i]);
        if (!name) {
            return NULL;
        }
        add(outbox, (struct destination){outbox, name, urls.items[i], .deliver = deliver_webhook});
    }
    if (settings->mlflow_url) {
        add(outbox, (struct destination){outbox, "mlflow", settings->mlflow_url,
                                         .deliver = deliver_to_mlflow});
    }
    return outbox;
}

struct outbox *outbox_start(struct arena *arena, const struct settings *settings,
                            struct store *store, struct error *error)
{
    struct outbox *outbox = create(arena, settings);
    if (!(outbox || FAIL_MEMORY(error)) || !read_secret(arena, outbox, error)) {
        return NULL;
    }
    outbox->store = store;
    store_set_destinations(store, outbox->names);
    for (size_t i = 0; i < outbox->count; i++) {
        struct destination *destination = &outbox->destinations[i];
        destination->ticker = ticker_start(POLL_PAUSE, attempt_due, destination, error);
        if (!destination->ticker) {
            outbox_stop(outbox);
            return NULL;
        }
    }
    if (outbox->count > 0 &&
        !(outbox->renewal = ticker_start(settings->lease / 3, renew_claims, outbox, error))) {
        outbox_stop(outbox);
        return NULL;
    }
    return outbox;
}

void outbox_stop(struct outbox *outbox)
{
    if (!outbox) {
        return;
    }
    atomic_store(&outbox->is_stopping, true);
    for (size_t i = 0; i < outbox->count; i++) {
        ticker_stop(outbox->destinations[i].ticker);
        http_session_destroy(outbox->destinations[i].http);
    }
    ticker_stop(outbox->renewal);
}
