/* Runs one function on several threads. */
#pragma once

#include "base/error.h"

#include <pthread.h>

#define WORKERS_MAX 64

typedef struct error *worker_fn(void *context, unsigned worker);

/* The number of CPUs that this process may use, up to WORKERS_MAX. */
unsigned workers_available(void);

/*
 * Calls `work` with the numbers 0 to `count` - 1 at once, and returns the first error. Worker 0 is
 * the caller's thread. The others do not run if threads are refused, so workers must draw their
 * tasks from a common pool.
 */
MUST_USE struct error *workers_run(unsigned count, worker_fn *work, void *context);

/* pthread_create() with signals blocked, so that the application's threads get them all. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
/* Asks for the calling thread to get a CPU soon after it wakes, as far as this user may. */
void thread_make_prompt(void);
