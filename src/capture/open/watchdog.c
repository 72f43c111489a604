#include "capture/open/watchdog.h"

#include "capture/open/ibs.h"
#include "events/pmu.h"

#include <errno.h>

#define NMI_WATCHDOG_PATH "/proc/sys/kernel/nmi_watchdog"

void group_load_add(struct group_load *load, const struct event_spec *spec,
		    const struct open_request *request, int fd)
{
	const struct perf_event_attr *attr = &request->attr;
	uint64_t pmu = event_is_generic_hardware(attr) ? attr->config >> PMU_TYPE_SHIFT :
		       attr->type == PERF_TYPE_RAW     ? 0 :
							 attr->type;

	if (!event_is_of_core(spec) || ibs_takes(attr))
		return;
	load->counters++;
	load->watchdog = *request;
	load->watchdog.leader_fd = request->leader_fd < 0 ? fd : request->leader_fd;
	load->watchdog.attr = (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES | pmu << PMU_TYPE_SHIFT,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = attr->exclude_guest,
		/* The members of a group must agree in these. */
		.inherit = attr->inherit,
		.use_clockid = attr->use_clockid,
		.clockid = attr->clockid,
	};
}

bool group_load_crowds_watchdog(const struct group_load *load)
{
	if (load->counters < 2 || file_read_number(NMI_WATCHDOG_PATH, 0) <= 0)
		return false;
	return open_event_try(&load->watchdog) == EINVAL;
}

void notice_of_watchdog(const struct notice_sink *notices, const char *leader)
{
	notice(notices,
	       "the group of %s may never run: it needs every counter, and the NMI watchdog holds "
	       "one; leave out an event, or run 'sudo sysctl kernel.nmi_watchdog=0'",
	       leader);
}
