#include "server/inference/crew.h"

#include "core/images/transform.h"
#include "server/inference/matching.h"
#include "server/runtime/thread.h"

struct picture {
    struct arena *arena;
    size_t unit;
    struct image image;
    struct record *records; /* by branch */
    size_t taken;           /* branches; under the crew's lock */
    atomic_size_t unfinished;
};

struct member {
    struct crew *crew;
    struct caller *caller;
    pthread_t thread;
};

struct crew {
    const struct context *context;
    const struct inference_request *request;
    const struct model *model;
    struct ledger *ledger;
    struct member *members;
    size_t member_count;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t offered;
    pthread_cond_t taken;
    struct picture *offer;
    bool is_closed;
    bool is_stopped;
    bool has_failed;
    struct error failure;
};

/* NULL when there is no more to do. */
static struct picture *take_branch(struct crew *crew, size_t *branch)
{
    pthread_mutex_lock(&crew->lock);
    while (!crew->offer && !crew->is_closed && !crew->is_stopped) {
        pthread_cond_wait(&crew->offered, &crew->lock);
    }
    struct picture *picture = crew->is_stopped ? NULL : crew->offer;
    if (picture) {
        *branch = picture->taken++;
        if (picture->taken == crew->request->branch_count) {
            crew->offer = NULL;
            pthread_cond_signal(&crew->taken);
        }
    }
    pthread_mutex_unlock(&crew->lock);
    return picture;
}

static void stop_all(struct crew *crew, const struct error *error)
{
    pthread_mutex_lock(&crew->lock);
    if (!crew->has_failed) {
        crew->failure = *error;
    }
    crew->has_failed = crew->is_stopped = true;
    pthread_cond_broadcast(&crew->offered);
    pthread_cond_signal(&crew->taken);
    pthread_mutex_unlock(&crew->lock);
}

static bool call_model(const struct member *member, const struct context *context,
                       struct picture *picture, size_t index, struct error *error)
{
    const struct crew *crew = member->crew;
    const struct inference_request *request = crew->request;
    const struct inference_branch *branch = &request->branches[index];
    struct image image = picture->image;
    struct text name = image_stem(matching_name(request->units, picture->unit));
    if (branch->transform &&
        !transform_apply(context->arena, transform_find(branch->transform), branch->severity,
                         transform_seed(request->seed, name), &picture->image, &image, error)) {
        return false;
    }
    struct exchange exchange;
    if (!model_ask(context, crew->model, member->caller, &image, &exchange, error) ||
        !ledger_add_call(crew->ledger, context->arena, picture->unit, index, &exchange, error)) {
        return false;
    }
    return exchange.end != EXCHANGE_ANSWERED ||
           record_write(picture->arena, request->inference->detects,
                        request->units->ids[picture->unit], &image, &exchange.answer,
                        &picture->records[index]) ||
           FAIL_MEMORY(error);
}

static bool serve_branch(const struct member *member, struct picture *picture, size_t branch,
                         struct error *error)
{
    const struct crew *crew = member->crew;
    struct context scratch;
    if (!context_may_continue(crew->context, error) ||
        !context_with_scratch(crew->context, &scratch, error)) {
        return false;
    }
    bool served = !ledger_admit(crew->ledger, picture->unit, branch) ||
                  call_model(member, &scratch, picture, branch, error);
    arena_destroy(scratch.arena);
    if (served && atomic_fetch_sub(&picture->unfinished, 1) == 1) {
        served = ledger_add_records(crew->ledger, picture->unit, picture->records, error);
        arena_destroy(picture->arena);
    }
    return served;
}

static void *serve(void *data)
{
    const struct member *member = data;
    struct picture *picture;
    size_t branch;
    while ((picture = take_branch(member->crew, &branch))) {
        struct error error;
        if (!serve_branch(member, picture, branch, &error)) {
            stop_all(member->crew, &error);
        }
    }
    return NULL;
}

static bool enlist(struct crew *crew, struct error *error)
{
    struct member *member = &crew->members[crew->member_count];
    *member = (struct member){.crew = crew, .caller = caller_create()};
    if (!member->caller) {
        return FAIL_MEMORY(error);
    }
    if (!thread_start(&member->thread, serve, member, error)) {
        caller_destroy(member->caller);
        return false;
    }
    crew->member_count++;
    return true;
}

bool crew_start(const struct context *context, const struct inference_request *request,
                const struct model *model, struct ledger *ledger, struct crew **started,
                struct error *error)
{
    size_t size = request->inference->concurrency;
    struct crew *crew = ARENA_NEW(context->arena, struct crew, 1);
    struct member *members = ARENA_NEW(context->arena, struct member, size);
    if (!crew || !members) {
        return FAIL_MEMORY(error);
    }
    *crew = (struct crew){
        .context = context,
        .request = request,
        .model = model,
        .ledger = ledger,
        .members = members,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .offered = PTHREAD_COND_INITIALIZER,
        .taken = PTHREAD_COND_INITIALIZER,
    };
    while (crew->member_count < size) {
        if (!enlist(crew, error)) {
            crew_finish(crew, true, error);
            return false;
        }
    }
    *started = crew;
    return true;
}

bool crew_offer(struct crew *crew, struct arena *arena, size_t unit, const struct image *image,
                struct error *error)
{
    size_t branches = crew->request->branch_count;
    struct picture *picture = ARENA_NEW(arena, struct picture, 1);
    struct record *records = ARENA_NEW(arena, struct record, branches);
    if (!picture || !records) {
        return FAIL_MEMORY(error);
    }
    *picture = (struct picture){arena, unit, *image, records, .unfinished = branches};
    pthread_mutex_lock(&crew->lock);
    while (crew->offer && !crew->has_failed) {
        pthread_cond_wait(&crew->taken, &crew->lock);
    }
    bool accepted = !crew->has_failed;
    if (accepted) {
        crew->offer = picture;
        pthread_cond_broadcast(&crew->offered);
    } else {
        *error = crew->failure;
    }
    pthread_mutex_unlock(&crew->lock);
    return accepted;
}

bool crew_finish(struct crew *crew, bool abandon, struct error *error)
{
    pthread_mutex_lock(&crew->lock);
    crew->is_closed = true;
    crew->is_stopped |= abandon;
    pthread_cond_broadcast(&crew->offered);
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->member_count; i++) {
        pthread_join(crew->members[i].thread, NULL);
        caller_destroy(crew->members[i].caller);
    }
    if (crew->has_failed) {
        *error = crew->failure;
    }
    return !crew->has_failed;
}
