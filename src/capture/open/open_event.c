#include "capture/open/open_event.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "capture/open/fallback.h"
#include "capture/open/refusal_cause.h"
#include "events/pmu.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static int call_kernel(const struct open_request *request)
{
	struct perf_event_attr attr = request->attr;
	bool in_cgroup = request->cgroup_fd >= 0;

	attr.size = sizeof(attr);
	return (int)syscall(SYS_perf_event_open, &attr,
			    in_cgroup ? request->cgroup_fd : (pid_t)request->thread,
			    (int)request->cpu, request->leader_fd,
			    PERF_FLAG_FD_CLOEXEC | (in_cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

int open_event(const struct open_request *request)
{
	int fd = call_kernel(request);

	if (fd >= 0 || errno != ENODEV || request->leader_fd < 0)
		return fd;

	/* That is what newer kernels say if the thread has exited since its leader was opened. */
	struct open_request alone = *request;

	alone.leader_fd = -1;
	alone.attr.disabled = 1;
	fd = call_kernel(&alone);

	int errnum = fd < 0 && errno == ESRCH ? ESRCH : ENODEV;

	close_guarded(&fd);
	errno = errnum;
	return -1;
}

struct error *event_apply_filter(int fd, const struct event_spec *spec)
{
	if (!spec->filter || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, spec->filter) == 0)
		return NULL;
	if (spec->trace)
		return error_system(errno, "the kernel refuses the address ranges '%s' for %s",
				    spec->filter, spec->name);
	return error_system(errno,
			    "the kernel refuses the filter '%s' for %s; it can compare the "
			    "fields that 'kymo evlist --trace-fields' lists",
			    spec->filter, spec->name);
}

int open_event_try(const struct open_request *request)
{
	AUTO_CLOSE int fd = open_event(request);

	return fd < 0 ? errno : 0;
}

bool event_would_open(struct open_request request)
{
	request.attr.disabled |= request.leader_fd < 0;
	return !open_event_try(&request);
}

bool event_runs_on(const struct event_spec *spec, const struct target *target, uint32_t cpu)
{
	return (!spec->cpus.count || id_list_contains(&spec->cpus, cpu)) &&
	       (!target->cpus.count || id_list_contains(&target->cpus, cpu));
}

static const char *verb_of(const struct open_request *request)
{
	return request->attr.sample_type ? "record" : "count";
}

static struct error *permission_refusal(const struct open_request *request, int errnum)
{
	int level = (int)file_read_number(PARANOID_PATH, 2);
	const char *activity = "profiling one's own processes";
	int needed = 2;

	if (request->thread == NO_ID) {
		activity = "profiling the whole system";
		needed = 0;
	} else if (!request->attr.exclude_kernel) {
		activity = "profiling the kernel";
		needed = 1;
	}

	uint32_t owner =
		request->thread == NO_ID ? NO_ID : thread_status_number(request->thread, "Uid");

	if (owner != NO_ID && owner != getuid() && geteuid() != 0)
		return error_system(
			errnum,
			"no permission to profile %u: it belongs to user %u; run as that "
			"user, as root, or with CAP_PERFMON",
			request->thread, owner);
	if (level > needed && geteuid() != 0)
		return error_system(errnum,
				    "no permission to %s %s: kernel.perf_event_paranoid is %d, "
				    "and %s needs %d or less; run 'sudo sysctl "
				    "kernel.perf_event_paranoid=%d', or "
				    "run as root or with CAP_PERFMON",
				    verb_of(request), request->name, level, activity, needed,
				    needed);
	return error_system(
		errnum,
		"no permission to %s %s, with kernel.perf_event_paranoid at %d; in a "
		"container, add CAP_PERFMON and let its seccomp profile allow perf_event_open",
		verb_of(request), request->name, level);
}

bool open_event_blames_cgroup(const struct open_request *request, int errnum)
{
	struct open_request plainest = {
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_DUMMY,
			  .disabled = 1 },
		.cpu = request->cpu,
		.leader_fd = -1,
		.cgroup_fd = request->cgroup_fd,
	};

	if (request->cgroup_fd < 0 || !(refusal_is_of_event(errnum) || errnum == EINVAL))
		return false;

	return !event_would_open(plainest);
}

struct error *open_event_refusal(const struct open_request *request, int errnum)
{
	struct rlimit files = { 0 };

	if (refusal_is_of_permission(errnum))
		return permission_refusal(request, errnum);
	if (errnum == ESRCH)
		return error_system(errnum, "cannot profile %u", request->thread);
	if (errnum == EMFILE && getrlimit(RLIMIT_NOFILE, &files) == 0)
		return error_system(
			errnum,
			"each thread needs a descriptor for each event and CPU, and 'ulimit -n' "
			"is %ju; raise it",
			(uintmax_t)files.rlim_cur);
	return error_system(errnum, "cannot %s %s: %s", verb_of(request), request->name,
			    refusal_cause(request, errnum));
}

/* Of the cores' PMU, where all are alike. Arm's gets its number when its driver starts. */
static uint32_t sole_core_type = PERF_TYPE_RAW;

static void find_sole_core_type(void)
{
	AUTO(core_pmu_list_deinit) core_pmu_list cores = { 0 };

	error_destroy(pmu_list_cores(PMU_DIRECTORY, &cores));
	if (cores.count == 1)
		sole_core_type = cores.items[0].type;
}

bool event_is_of_core(const struct event_spec *spec)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (event_is_generic_hardware(&spec->attr) || spec->attr.type == PERF_TYPE_RAW ||
	    spec->core_pmu || spec->encoding_count)
		return true;
	if (spec->attr.type < PERF_TYPE_MAX)
		return false;
	pthread_once(&once, find_sole_core_type);
	return spec->attr.type == sole_core_type;
}
