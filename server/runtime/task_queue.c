#include "server/runtime/task_queue.h"

#include <stdlib.h>

#include "server/runtime/thread.h"

struct task_queue {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct task *first;
    struct task **end;
    bool stopping;
    size_t thread_count;
    pthread_t threads[];
};

/* NULL once the queue is stopping and empty. */
static struct task *take(struct task_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    while (!queue->first && !queue->stopping) {
        pthread_cond_wait(&queue->changed, &queue->mutex);
    }
    struct task *task = queue->first;
    if (task) {
        queue->first = task->next;
        if (!queue->first) {
            queue->end = &queue->first;
        }
    }
    pthread_mutex_unlock(&queue->mutex);
    return task;
}

static void *run_tasks(void *argument)
{
    for (struct task *task = take(argument); task; task = take(argument)) {
        task->run(task->data);
    }
    return NULL;
}

struct task_queue *task_queue_start(size_t thread_count, struct error *error)
{
    struct task_queue *queue = calloc(1, sizeof *queue + thread_count * sizeof(pthread_t));
    if (!queue) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    pthread_mutex_init(&queue->mutex, NULL);
    pthread_cond_init(&queue->changed, NULL);
    queue->end = &queue->first;
    for (; queue->thread_count < thread_count; queue->thread_count++) {
        if (!thread_start(&queue->threads[queue->thread_count], run_tasks, queue, error)) {
            task_queue_stop(queue);
            return NULL;
        }
    }
    return queue;
}

void task_queue_push(struct task_queue *queue, struct task *task)
{
    task->next = NULL;
    pthread_mutex_lock(&queue->mutex);
    *queue->end = task;
    queue->end = &task->next;
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->changed);
}

void task_queue_stop(struct task_queue *queue)
{
    if (!queue) {
        return;
    }
    pthread_mutex_lock(&queue->mutex);
    queue->stopping = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->mutex);
    for (size_t i = 0; i < queue->thread_count; i++) {
        pthread_join(queue->threads[i], NULL);
    }
    free(queue);
}
