#include "cli/watching.h"

#include "cli/interrupt.h"
#include "cli/terminal.h"
#include "events/parse.h"
#include "events/pmu.h"

#include <pwd.h>

static struct error *add_events(void *member, const char *value)
{
	return events_parse(value, PMU_DIRECTORY, member);
}

/* It goes with every event of the last -e, which a wildcard may have made many. */
static struct error *set_filter(void *member, const char *value)
{
	event_spec_list *events = member;

	if (!events->count)
		return error_usage("it must follow the -e that it is for");
	for (size_t i = vec_last(events)->argument; i < events->count; i++) {
		if (!events->items[i].tracepoint || events->items[i].filter)
			return error_usage(events->items[i].filter ?
						   "%s has a filter already; join the two with &&" :
						   "%s is not a tracepoint",
					   events->items[i].name);
		events->items[i].filter = value;
	}
	return NULL;
}

static struct error *set_user(void *member, const char *value)
{
	struct target *target = member;
	const struct passwd *user = getpwnam(value);
	uint64_t id = user ? user->pw_uid : 0;

	if (!user && (!parse_decimal(slice_of(value), &id) || id >= UINT32_MAX))
		return error_usage("there is no user '%s'", value);
	target->has_user = true;
	target->user = (uid_t)id;
	return NULL;
}

#define AT(member) offsetof(struct watching, member)

const struct option_spec event_options[] = {
	{ 'e', "event", "EVENTS", add_events, AT(events),
	  "which events, such as cycles:u,sched:sched_switch" },
	{ 0, "filter", "FILTER", set_filter, AT(events),
	  "keep only such hits of the last -e's tracepoints" },
	{ 0 },
};

const struct option_spec target_options[] = {
	{ 'p', "pid", "IDS", add_ids, AT(target.pids), "watch these processes" },
	{ 't', "tid", "IDS", add_ids, AT(target.tids), "watch these threads" },
	{ 'a', "all-cpus", NULL, set_true, AT(target.all_cpus), "watch the whole system" },
	{ 'C', "cpu", "CPUS", add_ids, AT(target.cpus), "watch these CPUs, such as 0-3,8" },
	{ 'u', "uid", "USER", set_user, AT(target), "watch this user's processes" },
	{ 'G', "cgroup", "NAME", set_text, AT(target.cgroup), "watch this cgroup" },
	{ 'i', "no-inherit", NULL, set_true, AT(target.no_inherit),
	  "do not follow new threads and children" },
	{ 0 },
};

void watching_deinit(struct watching *watching)
{
	target_deinit(&watching->target);
	event_spec_list_deinit(&watching->events);
}

struct error *watching_prepare(struct watching *watching, char **command, bool stdout_to_stderr)
{
	struct target *target = &watching->target;

	if (!*command && target_is_workload(target))
		return error_usage(
			"there is nothing to watch: give a command, -p PID, -t TID, -a or -C CPU");
	if ((target->all_cpus || target->cgroup) + (target->pids.count > 0) +
		    (target->tids.count > 0) + target->has_user >
	    1)
		return error_usage("-a or -G, -p, -t and -u exclude each other");

	/* The child is forked first, so that it keeps the signals and limits that we were given. */
	if (*command)
		TRY(workload_create(command, stdout_to_stderr, &target->workload));
	raise_descriptor_limit();
	return interrupt_catch(&watching->stop_fd);
}
