/* A fixed set of threads that run tasks in the order of their arrival. */
#pragma once

#include <stddef.h>

#include "core/base/error.h"

struct task_queue;

/* The caller's memory, which must last until `run` is called. */
struct task {
    void (*run)(void *data);
    void *data;
    struct task *next;
};

/* NULL on failure. */
struct task_queue *task_queue_start(size_t thread_count, struct error *error);

void task_queue_push(struct task_queue *queue, struct task *task);

/* Runs what is still queued, then frees the queue. Accepts NULL. */
void task_queue_stop(struct task_queue *queue);
