#include "capture/target/workload.h"

#include "base/cursor.h"
#include "base/text.h"
#include "capture/target/programs.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define POLL_INTERVAL_MS 10

/* The parent's byte says go. Our end closes with the exec, or else carries its error number. */
static __attribute__((noreturn)) void run_child(char *const *command,
						struct workload_options options, int channel)
{
	struct cursor settings =
		cursor_over(options.settings.variables.data, options.settings.variables.size);
	char go;

	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
		while (cursor_left(&settings))
			putenv((char *)cursor_string(&settings));
		if (options.stdout_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(command[0], command);

		int errnum = errno;

		send(channel, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	}
	_exit(127);
}

struct error *workload_create(char *const *command, struct workload_options options,
			      struct workload **workload)
{
	AUTO_FREE struct workload *created = malloc(sizeof(*created));
	int ends[2];

	TRY_ALLOC(created);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_system(errno, "cannot start %s", command[0]);

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	struct own_cgroup cgroup = { .fd = -1 };
	pid_t pid = options.wants_own_cgroup ? own_cgroup_fork(&cgroup) : fork();

	if (pid < 0)
		return error_system(errno, "cannot start %s", command[0]);
	if (pid == 0) {
		close(ours);
		run_child(command, options, theirs);
	}
	*created = (struct workload){
		.pid = pid,
		.name = command[0],
		.channel = take_fd(&ours),
		.exit_fd = (int)syscall(SYS_pidfd_open, pid, 0),
		.cgroup = cgroup,
		.settings = options.settings,
	};
	*workload = TAKE(created);
	return NULL;
}

bool workload_has_setting(const struct workload *workload, const char *variable)
{
	struct bytes variables = workload->settings.variables;
	struct cursor settings = cursor_over(variables.data, variables.size);

	while (cursor_left(&settings)) {
		struct slice setting = slice_of(cursor_string(&settings));

		if (slice_eat(&setting, variable) && slice_eat(&setting, "="))
			return true;
	}
	return false;
}

static void reap(struct workload *workload)
{
	TEMP_FAILURE_RETRY(waitpid(workload->pid, &workload->status, 0));
	workload->was_reaped = true;
}

void workload_destroy(struct workload *workload)
{
	if (!workload)
		return;
	if (workload->channel >= 0) {
		close_guarded(&workload->channel);
		reap(workload);
	}
	if (workload->is_stopped) {
		kill(workload->pid, SIGKILL);
		reap(workload);
	}
	own_cgroup_remove(&workload->cgroup);
	close_guarded(&workload->exit_fd);
	free(workload);
}

struct error *workload_start(struct workload *workload)
{
	AUTO_CLOSE int channel = take_fd(&workload->channel);
	int errnum = 0;

	if (workload->is_stopped) {
		workload->is_stopped = ptrace(PTRACE_DETACH, workload->pid, NULL, NULL) < 0;
		return workload->is_stopped ?
			       error_system(errno, "cannot let %s go on", workload->name) :
			       NULL;
	}
	if (workload->settings.explanation)
		notice(&workload->settings.notices, "%s", workload->settings.explanation);
	if (send(channel, "", 1, MSG_NOSIGNAL) != 1)
		errnum = errno;
	else if (TEMP_FAILURE_RETRY(read(channel, &errnum, sizeof(errnum))) <= 0)
		return NULL;
	close_guarded(&channel);
	reap(workload);
	/* execvp() also gives EACCES for a folder in PATH that may not be searched, as after su. */
	if ((errnum == ENOENT || errnum == EACCES) && !strchr(workload->name, '/') &&
	    !program_exists(workload->name))
		return error_system(ENOENT, "cannot run '%s': command not found in PATH",
				    workload->name);
	return error_system(errnum, "cannot run '%s'", workload->name);
}

bool workload_has_exited(const struct workload *workload)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)workload->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
	       info.si_pid;
}

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

bool workload_usage(const struct workload *workload, struct workload_usage *usage)
{
	struct rusage used = { 0 };
	siginfo_t info = { 0 };

	/* The system call has one more argument than libc's function. */
	syscall(SYS_waitid, P_PID, workload->pid, &info, WEXITED | WNOHANG | WNOWAIT, &used);
	*usage = (struct workload_usage){ nanoseconds(used.ru_utime), nanoseconds(used.ru_stime),
					  (uint64_t)(used.ru_nvcsw + used.ru_nivcsw) };
	return info.si_pid;
}

bool workload_wait(struct workload *workload, int timeout_ms)
{
	struct pollfd exited = { .fd = workload->exit_fd, .events = POLLIN };

	for (int waited = 0; !workload->was_reaped;
	     waited += timeout_ms < 0 ? 0 : POLL_INTERVAL_MS) {
		if (workload_has_exited(workload))
			reap(workload);
		else if ((timeout_ms >= 0 && waited >= timeout_ms) ||
			 poll(&exited, 1, POLL_INTERVAL_MS) < 0)
			return false;
	}
	return true;
}
