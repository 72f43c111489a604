#include "capture/open/plan.h"

#include "abi/off_cpu.h"
#include "capture/open/attrs.h"
#include "capture/open/open_event.h"
#include "events/counter_group.h"
#include "events/off_cpu.h"
#include "events/pmu.h"

#include <errno.h>
#include <time.h>

struct planner {
	struct plan *plan;
	const struct sampling *sampling;
	const struct target *target;
	const struct notice_sink *notices;
	u32_vec threads;
	u32_vec cpus;
	struct attr_context attrs;
	struct error *without_wakeups; /* why an off-CPU recording has none */
};

static void planner_deinit(struct planner *planner)
{
	vec_deinit(&planner->threads);
	vec_deinit(&planner->cpus);
	error_destroy(planner->without_wakeups);
}

void plan_deinit(struct plan *plan)
{
	event_spec_list_deinit(&plan->events);
	core_terms_deinit(&plan->core_terms);
}

bool attr_suits_cgroup(const struct perf_event_attr *attr)
{
	return event_is_clock(attr) || attr->type == PERF_TYPE_HARDWARE;
}

static bool stands_alone(const event_spec_list *events, const struct event_spec *spec)
{
	size_t index = (size_t)(spec - events->items);

	return spec->leader == index && !spec->reads_group &&
	       (spec == vec_last(events) || spec[1].leader != index);
}

bool plan_wants_cgroup(const event_spec_list *events, const struct sampling *sampling)
{
	bool is_wanted = !events->count || sampling->with_waits;

	/* Our cgroup would hide the real one, and its events have no counts for each thread. */
	if (sampling->fields.cgroup || sampling->with_thread_counts)
		return false;
	/* A cgroup's switches would name the processes on their other side. */
	if (sampling->with_switches && !sampling->with_waits)
		return false;

	vec_for_each(spec, events) {
		if (spec->trace)
			return false;
		is_wanted |= attr_suits_cgroup(&spec->attr) && stands_alone(events, spec);
	}
	return is_wanted;
}

bool plan_has_runtime_frames(const event_spec_list *events, const struct sampling *sampling)
{
	const struct event_spec implied = { .is_default = !events->count,
					    .wants_stacks = sampling->with_waits };
	bool unwinds = event_unwinds_user_stacks(&implied, sampling);

	vec_for_each(spec, events)
		unwinds |= event_unwinds_user_stacks(spec, sampling);
	return unwinds && !sampling->omits_runtime_frames;
}

/* Opens the event for some thread that is still there, and returns 0 or the errno. */
static int try_open(const struct planner *planner, struct open_request *request)
{
	request->leader_fd = request->cgroup_fd = -1;
	vec_for_each(thread, &planner->threads) {
		request->thread = *thread;

		int errnum = open_event_try(request);

		if (errnum != ESRCH)
			return errnum;
	}
	return ESRCH;
}

/* Asks with the plainest of events, so that a refusal can have no other cause. */
static bool kernel_refuses_field(const struct planner *planner, uint64_t sample_type)
{
	struct open_request request = { .attr = planner->plan->tracking,
					.cpu = planner->cpus.items[0] };

	request.attr.sample_type |= sample_type;
	return try_open(planner, &request) == EINVAL;
}

/* The plainest of events, so it also shows which features this kernel has. */
static struct error *plan_tracking(struct planner *planner)
{
	struct open_request request = { .name = planner->plan->events.items[0].name,
					.cpu = planner->cpus.items[0] };
	struct perf_event_attr *attr = &request.attr;
	int errnum;

	*attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = planner->sampling->with_data_mappings ||
			     planner->sampling->with_data_addresses,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.namespaces = planner->sampling->with_namespaces,
		.cgroup = planner->sampling->fields.cgroup,
		.wakeup_watermark = 1, /* wakeup_events counts only samples */
	};
	attr_set_common(&planner->attrs, attr);
	vec_for_each(spec, &planner->plan->events)
		attr->ksymbol |= !spec->attr.exclude_kernel;
	while ((errnum = try_open(planner, &request)) == EINVAL) {
		if (attr->read_format & PERF_FORMAT_LOST)
			attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST; /* before Linux 6.0 */
		else if (attr->build_id)
			attr->build_id = 0; /* before 5.12 */
		else if (attr->ksymbol)
			attr->ksymbol = 0; /* before 5.1 */
		else
			break;
	}
	planner->plan->tracking = *attr;
	if (attr->namespaces && errnum == EACCES && geteuid())
		return error_failed("--namespaces needs root, or CAP_PERFMON");
	return errnum ? open_event_refusal(&request, errnum) : NULL;
}

static bool is_read(const event_spec_list *events, size_t leader)
{
	vec_for_each(spec, events) {
		if (spec->leader == leader && spec->reads_group)
			return true;
	}
	return false;
}

static void check_inherited_reads(struct planner *planner, struct event_spec *spec)
{
	struct event_spec *leader = &planner->plan->events.items[spec->leader];

	if (spec != leader) {
		spec->attr.inherit = leader->attr.inherit;
	} else if (spec->attr.inherit && is_read(&planner->plan->events, spec->leader) &&
		   kernel_refuses_field(planner, PERF_SAMPLE_READ)) {
		spec->attr.inherit = 0;
		notice(planner->notices,
		       "%s and its counters will miss all new threads and children: kernels before "
		       "6.12 cannot read a group in them; -a or -p, once they are running, sees "
		       "them",
		       spec->name);
	}
}

/*
 * Programs can read the monotonic clock too, so a JIT's times can be compared with the samples'.
 * But hardware that stamps its own records, or batches them, has only the kernel's default.
 */
static struct clock_choice choose_clock(const event_spec_list *events,
					const struct sampling *sampling)
{
	if (sampling->clock.is_given)
		return sampling->clock;
	vec_for_each(spec, events) {
		const struct perf_event_attr *attr = &spec->attr;
		bool has_fixed_period = attr->sample_period ? !attr->freq : sampling->period;

		if (spec->trace || (attr->precise_ip && has_fixed_period && !sampling->with_waits))
			return sampling->clock;
	}
	return (struct clock_choice){ true, CLOCK_MONOTONIC };
}

/* A wait is followed from the CPU where it begins to the one where it ends, from start to finish.
 */
static struct error *add_waits(struct planner *planner)
{
	const struct target *target = planner->target;
	const char *obstacle = target->cpus.count	       ? "-C" :
			       target->cgroup		       ? "-G" :
			       planner->sampling->overwrites   ? "--overwrite" :
			       planner->sampling->control      ? "--control" :
			       planner->sampling->modes.user   ? "--all-user" :
			       planner->sampling->modes.kernel ? "--all-kernel" :
			       planner->sampling->delay_ms     ? "-D" :
								 NULL;

	if (obstacle)
		return error_usage("--off-cpu must see every context switch of its threads, and so "
				   "excludes %s",
				   obstacle);
	return events_add_off_cpu(&planner->plan->events);
}

static struct error *try_wakeups(struct planner *planner)
{
	event_spec_list *events = &planner->plan->events;

	TRY(events_add_wakeups(events, planner->sampling->with_wakers));

	struct open_request request = { .attr = vec_last(events)->attr,
					.name = vec_last(events)->tracepoint,
					.cpu = planner->cpus.items[0] };

	if (!geteuid()) /* spares it the trial, since closing a tracepoint is slow */
		return NULL;
	request.attr.sample_type = PERF_SAMPLE_RAW;
	request.attr.disabled = 1;

	int errnum = try_open(planner, &request);

	return errnum ? open_event_refusal(&request, errnum) : NULL;
}

/* Tracepoints take more privilege than the rest of an off-CPU recording, which can do without. */
static struct error *add_wakeups(struct planner *planner)
{
	size_t count = planner->plan->events.count;
	struct error *error = try_wakeups(planner);

	if (!error || planner->sampling->with_wakers)
		return error_context(error, "--wakers");
	event_spec_list_truncate(&planner->plan->events, count);
	planner->without_wakeups = error;
	return NULL;
}

/* An event that stays with the threads can at least have the kernel say what each of them missed.
 */
static void plan_for_short_threads(const struct planner *planner)
{
	struct plan *plan = planner->plan;
	bool wants_thread_totals = planner->sampling->with_totals && !planner->sampling->overwrites;

	vec_for_each(spec, &plan->events) {
		if (planner->sampling->with_thread_counts)
			spec->attr.inherit_stat =
				spec->attr.inherit && !(spec->attr.read_format & PERF_FORMAT_GROUP);
		if (planner->sampling->with_thread_counts || !attr_skips_events(&spec->attr) ||
		    !stands_alone(&plan->events, spec))
			continue;
		spec->is_on_cgroup =
			target_own_cgroup(planner->target) >= 0 && attr_suits_cgroup(&spec->attr);
		spec->attr.inherit_stat =
			wants_thread_totals && spec->attr.inherit && !spec->is_on_cgroup;
		wants_thread_totals &= !spec->attr.inherit_stat;
		plan->uses_cgroup |= spec->is_on_cgroup;
	}
}

struct error *plan_init(struct plan *plan, event_spec_list *events, const struct sampling *sampling,
			const struct target *target, const struct notice_sink *notices)
{
	AUTO(planner_deinit)
	struct planner planner = {
		.plan = plan, .sampling = sampling, .target = target, .notices = notices
	};

	*plan = (struct plan){ .events = *events };
	*events = (event_spec_list){ 0 };
	if (sampling->delay_ms == UNTIL_ENABLED && !sampling->control)
		return error_usage(
			"-D -1 waits for the command 'enable', so it needs 'record --control'");
	if (sampling->with_waits)
		TRY(add_waits(&planner));
	if (!plan->events.count)
		TRY(events_add_default(PMU_DIRECTORY, &plan->events));
	TRY(modes_apply(sampling->modes, &plan->events));
	guest_sides_apply(sampling->sides, &plan->events);
	TRY(trace_plan_init(&plan->trace, &plan->events, sampling, target, notices));
	planner.attrs =
		(struct attr_context){ &plan->events, &plan->trace,
				       sampling,      target,
				       notices,	      choose_clock(&plan->events, sampling) };
	TRY(target_threads(target, &planner.threads));
	TRY(target_online_cpus(target, &planner.cpus));
	TRY(plan_tracking(&planner));
	planner.attrs.read_format = plan->tracking.read_format;
	if (sampling->with_waits)
		TRY(add_wakeups(&planner));
	/* Before Linux 5.12, a weight is one number. */
	planner.attrs.has_weight_struct =
		sampling->with_weights &&
		!kernel_refuses_field(&planner, PERF_SAMPLE_WEIGHT_STRUCT);
	vec_for_each(spec, &plan->events) {
		if (spec->tool)
			return error_usage("%s cannot be sampled; 'kymo stat' measures it",
					   spec->name);
		TRY(attr_configure(&planner.attrs, spec));
		check_inherited_reads(&planner, spec);
	}
	TRY(negotiate_events(&plan->events,
			     &(struct negotiation){ target, &planner.threads, &planner.cpus,
						    notices, sampling->may_replace_cycles },
			     &plan->core_terms));
	vec_for_each(spec, &plan->events)
		attr_ask_for_user_chain(sampling, &spec->attr);
	plan_for_short_threads(&planner);
	if (planner.without_wakeups)
		notice(notices, "[blocked] includes the wait for a CPU after each wake-up: %s",
		       planner.without_wakeups->message);

	return NULL;
}
