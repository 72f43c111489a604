#include "base/workers.h"

#include "base/util.h"

#include <assert.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Since Linux 6.12, a thread that asks for shorter slices pre-empts those with longer ones. */
#define PROMPT_SLICE_NS 500000
#define PROMPT_NICENESS 10

struct worker {
	pthread_t thread;
	worker_fn *work;
	void *context;
	unsigned number;
};

unsigned workers_available(void)
{
	cpu_set_t allowed;

	/* This fails only where there are more CPUs than a cpu_set_t holds. */
	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return WORKERS_MAX;
	return (unsigned)MIN(CPU_COUNT(&allowed), WORKERS_MAX);
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t blocked;
	sigset_t before;

	sigfillset(&blocked);
	/* These answer the thread's own actions, and must act as in any other thread. */
	sigdelset(&blocked, SIGPIPE);
	sigdelset(&blocked, SIGSEGV);
	sigdelset(&blocked, SIGBUS);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);

	int errnum = pthread_create(thread, NULL, run, argument);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return errnum;
}

void thread_make_prompt(void)
{
	/* The first version of the kernel's struct sched_attr, which glibc lacks before 2.41. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { sizeof(attr), SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
		   .runtime = PROMPT_SLICE_NS };

	if (sched_getscheduler(0) != SCHED_OTHER)
		return;
	syscall(SYS_sched_setattr, 0, &attr, 0);
	setpriority(PRIO_PROCESS, 0, attr.nice - PROMPT_NICENESS);
}

static void *run_worker(void *argument)
{
	const struct worker *worker = argument;

	return worker->work(worker->context, worker->number);
}

struct error *workers_run(unsigned count, worker_fn *work, void *context)
{
	struct worker workers[WORKERS_MAX];
	unsigned started = 1;

	assert(count >= 1 && count <= WORKERS_MAX);
	for (; started < count; started++) {
		struct worker *worker = &workers[started];

		*worker = (struct worker){ .work = work, .context = context, .number = started };
		if (thread_start(&worker->thread, run_worker, worker) != 0)
			break;
	}

	struct error *error = work(context, 0);

	for (unsigned i = 1; i < started; i++) {
		void *result;

		pthread_join(workers[i].thread, &result);
		error = error_first(error, result);
	}
	return error;
}
