#include "server/inference/request_pool.h"

#include <pthread.h>

#include "core/images/transform.h"
#include "core/job/images/image_files.h"
#include "server/runtime/task_queue.h"

struct request_pool {
    const struct context *context;
    const struct inference_request *request;
    const struct model_endpoint *model;
    struct call_log *log;
    struct task_queue *queue;
    atomic_bool is_stopped; /* queued tasks are skipped */

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t task_ended;
    size_t task_count;                   /* queued or running */
    struct http_session **idle_sessions; /* each keeps a connection open */
    size_t idle_count;
    bool has_failed;
    struct error failure;
};

struct queued_image {
    struct request_pool *pool;
    struct arena *arena;
    size_t unit;
    struct image image;
    struct prediction_line *lines; /* by prediction set */
    atomic_size_t next_set;
    atomic_size_t unfinished_sets;
};

static bool call_model(const struct context *context, struct http_session *http,
                       struct queued_image *queued, size_t set, struct error *error)
{
    const struct request_pool *pool = queued->pool;
    const struct inference_request *request = pool->request;
    const struct inference_set *variant = &request->sets[set];
    struct image image = queued->image;
    struct text name = image_stem(unit_image_name(request->units, queued->unit));
    if (variant->transform &&
        !transform_apply(context->arena, transform_find(variant->transform), variant->severity,
                         transform_seed(request->seed, name), &queued->image, &image, error)) {
        return false;
    }
    struct model_call call;
    if (!model_predict(context, pool->model, http, &image, &call, error) ||
        !call_log_add_call(pool->log, context->arena, queued->unit, set, &call, error)) {
        return false;
    }
    return call.end != MODEL_ANSWERED ||
           prediction_line_write(queued->arena, request->inference->detects,
                                 request->units->ids[queued->unit], &image, &call.answer,
                                 &queued->lines[set]) ||
           FAIL_MEMORY(error);
}

/* The task that finishes an image's last set stores the image's lines and frees it. */
static bool predict_next_set(struct queued_image *queued, struct http_session *http,
                             struct error *error)
{
    const struct request_pool *pool = queued->pool;
    size_t set = atomic_fetch_add(&queued->next_set, 1);
    struct context scratch;
    if (!context_may_continue(pool->context, error) ||
        !context_with_scratch(pool->context, &scratch, error)) {
        return false;
    }
    bool ok = !call_log_should_send(pool->log, queued->unit, set) ||
              call_model(&scratch, http, queued, set, error);
    arena_destroy(scratch.arena);
    if (ok && atomic_fetch_sub(&queued->unfinished_sets, 1) == 1) {
        ok = call_log_add_lines(pool->log, queued->unit, queued->lines, error);
        arena_destroy(queued->arena);
    }
    return ok;
}

static void run_task(void *data)
{
    struct queued_image *queued = data;
    struct request_pool *pool = queued->pool;
    pthread_mutex_lock(&pool->lock);
    struct http_session *http =
        pool->idle_count > 0 ? pool->idle_sessions[--pool->idle_count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    http = http ? http : http_session_create();

    struct error error;
    bool ok =
        pool->is_stopped || (http ? predict_next_set(queued, http, &error) : FAIL_MEMORY(&error));

    pthread_mutex_lock(&pool->lock);
    pool->idle_sessions[pool->idle_count++] = http;
    if (!ok && !pool->has_failed) {
        pool->failure = error;
        pool->has_failed = true;
        pool->is_stopped = true;
    }
    pool->task_count--;
    pthread_cond_signal(&pool->task_ended);
    pthread_mutex_unlock(&pool->lock);
}

bool request_pool_start(const struct context *context, const struct inference_request *request,
                        const struct model_endpoint *model, struct call_log *log,
                        struct request_pool **started, struct error *error)
{
    size_t threads = request->inference->concurrency;
    struct request_pool *pool = ARENA_NEW(context->arena, struct request_pool, 1);
    struct http_session **sessions = ARENA_NEW(context->arena, struct http_session *, threads);
    if (!pool || !sessions) {
        return FAIL_MEMORY(error);
    }
    *pool = (struct request_pool){
        .context = context,
        .request = request,
        .model = model,
        .log = log,
        .queue = task_queue_start(threads, error),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .task_ended = PTHREAD_COND_INITIALIZER,
        .idle_sessions = sessions,
    };
    *started = pool;
    return pool->queue != NULL;
}

/* One task more than the threads is let in, so that a thread that ends finds its next at once. */
static bool wait_for_room(struct request_pool *pool, struct error *error)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->task_count > pool->request->inference->concurrency) {
        pthread_cond_wait(&pool->task_ended, &pool->lock);
    }
    bool ok = !pool->has_failed;
    if (ok) {
        pool->task_count++;
    } else {
        *error = pool->failure;
    }
    pthread_mutex_unlock(&pool->lock);
    return ok;
}

bool request_pool_add_image(struct request_pool *pool, struct arena *arena, size_t unit,
                            const struct image *image, struct error *error)
{
    size_t sets = pool->request->set_count;
    struct queued_image *queued = ARENA_NEW(arena, struct queued_image, 1);
    struct prediction_line *lines = ARENA_NEW(arena, struct prediction_line, sets);
    struct task *tasks = ARENA_NEW(arena, struct task, sets);
    if (!queued || !lines || !tasks) {
        return FAIL_MEMORY(error);
    }
    *queued = (struct queued_image){pool, arena, unit, *image, lines, .unfinished_sets = sets};
    for (size_t set = 0; set < sets; set++) {
        if (!wait_for_room(pool, error)) {
            return false;
        }
        tasks[set] = (struct task){.run = run_task, .data = queued};
        task_queue_push(pool->queue, &tasks[set]);
    }
    return true;
}

bool request_pool_finish(struct request_pool *pool, bool abandon, struct error *error)
{
    if (abandon) {
        pool->is_stopped = true;
    }
    task_queue_stop(pool->queue);
    for (size_t i = 0; i < pool->idle_count; i++) {
        http_session_destroy(pool->idle_sessions[i]);
    }
    if (pool->has_failed) {
        *error = pool->failure;
    }
    return !pool->has_failed;
}
