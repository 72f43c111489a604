#include "cli/interrupt.h"

#include "base/util.h"
#include "cli/terminal.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

/* A workload gets the terminal's Ctrl-C as we do, and may need a moment to act on it. */
#define GRACE_MS 300
#define CLEAN_UP_MS 10000
#define PATIENCE_MS 2000
#define SIGNAL_STATUS_BASE 128

static int interrupt_fd = -1;
static int request_fd = -1;
static volatile sig_atomic_t interruptions;
static volatile sig_atomic_t last_signal;
static volatile sig_atomic_t came_from_terminal;

static void on_interrupt(int signal_number, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)context;
	came_from_terminal = info->si_code == SI_KERNEL;

	interruptions++;
	last_signal = signal_number;
	eventfd_write(interrupt_fd, 1);
	errno = saved;
}

struct error *interrupt_catch(int *fd)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_sigaction = on_interrupt,
				    .sa_flags = SA_RESTART | SA_SIGINFO };
	struct sigaction before;

	*fd = interrupt_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (*fd < 0)
		return error_system(errno, "cannot prepare for Ctrl-C");
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		sigaction(signals[i], &action, &before);
		if (signals[i] == SIGHUP && before.sa_handler == SIG_IGN) /* under nohup */
			sigaction(SIGHUP, &before, NULL);
	}
	/* If it was ignored, the kernel would discard the workload's exit status. */
	signal(SIGCHLD, SIG_DFL);
	return NULL;
}

static void on_request(int signal_number)
{
	int saved = errno;

	(void)signal_number;
	eventfd_write(request_fd, 1);
	errno = saved;
}

struct error *interrupt_catch_requests(int *fd)
{
	struct sigaction action = { .sa_handler = on_request, .sa_flags = SA_RESTART };

	*fd = request_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (*fd < 0)
		return error_system(errno, "cannot prepare for SIGUSR2");
	sigaction(SIGUSR2, &action, NULL);
	return NULL;
}

/* Returns the last signal that it had to send, or 0. */
static int end_workload(struct workload *workload)
{
	if (workload_wait(workload, GRACE_MS))
		return 0;
	if (came_from_terminal) {
		say("giving %s %d s to exit; press Ctrl-C again to end it", workload->name,
		    CLEAN_UP_MS / 1000);
		if (workload_wait(workload, CLEAN_UP_MS))
			return 0;
	}
	kill(workload->pid, SIGTERM);
	if (workload_wait(workload, PATIENCE_MS))
		return SIGTERM;

	sig_atomic_t seen = interruptions;

	say("waiting for %s (%d) to exit; press Ctrl-C to kill it", workload->name,
	    (int)workload->pid);
	while (!workload_wait(workload, GRACE_MS)) {
		if (interruptions != seen)
			kill(workload->pid, SIGKILL);
	}
	return interruptions != seen ? SIGKILL : SIGTERM;
}

int interrupt_finish_workload(struct workload *workload)
{
	int sent = end_workload(workload);

	if (!WIFSIGNALED(workload->status))
		return WEXITSTATUS(workload->status);

	int cause = WTERMSIG(workload->status);

	if (cause == sent || cause == last_signal)
		return EXIT_SUCCESS;
	say("%s was ended by a signal: %s", workload->name, strsignal(cause));
	return SIGNAL_STATUS_BASE + cause;
}
