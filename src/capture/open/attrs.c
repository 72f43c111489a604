#include "capture/open/attrs.h"

#include "arch/arch.h"
#include "base/file.h"
#include "capture/open/ibs.h"
#include "capture/open/open_event.h"
#include "capture/procfs/host.h"

#include <inttypes.h>

#define MAX_STACK_PATH "/proc/sys/kernel/perf_event_max_stack"

static struct stack_request stacks_of(const struct event_spec *spec,
				      const struct sampling *sampling)
{
	struct stack_request stacks = spec->stacks.method ? spec->stacks : sampling->stacks;

	if (!stacks.method)
		stacks.method = (spec->is_default && !sampling->omits_default_stacks) ||
						spec->wants_stacks ?
					STACKS_UNWIND :
					STACKS_NONE;
	return stacks;
}

static bool omits_user_stacks(const struct sampling *sampling)
{
	return sampling->stack_parts.kernel && !sampling->stack_parts.user;
}

bool event_unwinds_user_stacks(const struct event_spec *spec, const struct sampling *sampling)
{
	return stacks_of(spec, sampling).method == STACKS_UNWIND && !omits_user_stacks(sampling);
}

void attr_set_common(const struct attr_context *context, struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	/* A trace's decoder adds events of its own. */
	if (context->events->count > 1 || trace_is_planned(context->trace) ||
	    context->sampling->fields.identifier)
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
	attr->sample_id_all = 1;
	attr->inherit = target_is_inherited(context->target);
	attr->disabled = 1;
	attr->enable_on_exec = target_is_workload(context->target);
	attr->watermark = 1;
	attr->use_clockid = context->clock.is_given;
	attr->clockid = context->clock.id;
}

static struct error *set_rate(const struct attr_context *context, struct perf_event_attr *attr)
{
	const struct sampling *sampling = context->sampling;
	bool every_hit =
		(attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT) &&
		!sampling->frequency && !sampling->period;

	if (sampling->takes_no_samples) {
		attr->sample_period = attr->freq = 0;
		return NULL;
	}
	if (!attr->sample_period) {
		attr->freq = !sampling->period && !every_hit;
		attr->sample_period = every_hit			  ? 1 :
				      sampling->period		  ?:
				      sampling->frequency	  ?:
				      sampling->default_frequency ?:
								    DEFAULT_FREQUENCY;
	}
	/* With a fixed period, this field would make the kernel sample every software event. */
	if (attr->freq || attr->sample_period == 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;

	uint64_t limit = attr->freq ? (uint64_t)file_read_number(MAX_SAMPLE_RATE_PATH, INT32_MAX) :
				      UINT64_MAX;

	bool is_too_fast = attr->sample_freq > limit && attr->sample_freq != MAX_FREQUENCY;

	if (is_too_fast && sampling->needs_exact_frequency)
		return error_failed("cannot sample at %" PRIu64
				    " Hz: kernel.perf_event_max_sample_rate is %" PRIu64,
				    (uint64_t)attr->sample_freq, limit);
	if (is_too_fast)
		notice(context->notices,
		       "sampling at %" PRIu64 " Hz, not %" PRIu64 ": that is the limit in "
		       "kernel.perf_event_max_sample_rate",
		       limit, (uint64_t)attr->sample_freq);
	attr->sample_freq = MIN(attr->sample_freq, limit);
	return NULL;
}

/* Of the chain that the kernel walks. It refuses more than its own limit. */
static void set_depth(const struct attr_context *context, struct event_spec *spec,
		      struct stack_request stacks)
{
	uint16_t limit = (uint16_t)MIN(file_read_number(MAX_STACK_PATH, 0), UINT16_MAX);
	uint16_t asked = spec->attr.sample_max_stack ?: stacks.max_depth;

	if (asked && stacks.method == STACKS_UNWIND)
		notice(context->notices,
		       "max-stack limits only the kernel's part of the stacks of %s; 'report "
		       "--max-stack' limits all",
		       spec->name);
	if (asked > limit)
		notice(context->notices,
		       "the kernel gives %s %u frames, not %u: that is the limit in "
		       "kernel.perf_event_max_stack",
		       spec->name, limit, asked);
	spec->attr.sample_max_stack = MIN(asked ?: limit, limit);
}

/* A counter that is read in the samples of `sampler` has their stacks. */
static void set_stacks(const struct attr_context *context, struct event_spec *spec,
		       const struct event_spec *sampler)
{
	struct stack_request stacks = stacks_of(sampler, context->sampling);
	struct mode_choice parts = context->sampling->stack_parts;
	struct perf_event_attr *attr = &spec->attr;

	if (stacks.method == STACKS_NONE)
		return;
	if (omits_user_stacks(context->sampling)) {
		stacks.method = STACKS_FRAME_POINTER;
		attr->exclude_callchain_user = 1;
	}
	if (stacks.method == STACKS_UNWIND && !host_arch()) {
		notice(context->notices,
		       "using frame pointers: kymo unwinds only x86-64 and arm64");
		stacks.method = STACKS_FRAME_POINTER;
	}
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	set_depth(context, spec, stacks);
	/* An ordinary user is refused without this, even when the event excludes the kernel. */
	attr->exclude_callchain_kernel = attr->exclude_kernel || (parts.user && !parts.kernel);
	if (stacks.method == STACKS_UNWIND) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user |= host_arch()->sampled_registers;
		attr->sample_stack_user = sampler->stacks.copy_size ?:
						  stacks.copy_size  ?:
								      STACK_COPY_MAX;
		attr->exclude_callchain_user = 1;
	} else if (stacks.method == STACKS_LBR) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS;
	}
}

/*
 * The unwinder has two uses for the kernel's own user chain. It leads from Go's system stack to the
 * goroutine's. And it starts with the pc of the interrupt, which unwind/precise.h needs because the
 * registers of a precise sample are from later than its pc. But perf would show that chain as well
 * as the unwound one, so a file of raw stacks has it only for the second use.
 */
void attr_ask_for_user_chain(const struct sampling *sampling, struct perf_event_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return;
	if (!sampling->stores_raw_stacks ||
	    (host_arch()->stack_effect &&
	     (attr->precise_ip ? attr->type != PERF_TYPE_SOFTWARE : ibs_takes(attr))))
		attr->exclude_callchain_user = 0;
}

static void set_fields(const struct optional_fields *fields, struct perf_event_attr *attr)
{
	attr->sample_type |= (fields->user_registers ? PERF_SAMPLE_REGS_USER : 0) |
			     (fields->interrupt_registers ? PERF_SAMPLE_REGS_INTR : 0) |
			     (fields->physical_address ? PERF_SAMPLE_PHYS_ADDR : 0) |
			     (fields->data_page_size ? PERF_SAMPLE_DATA_PAGE_SIZE : 0) |
			     (fields->code_page_size ? PERF_SAMPLE_CODE_PAGE_SIZE : 0) |
			     (fields->transaction ? PERF_SAMPLE_TRANSACTION : 0) |
			     (fields->cgroup ? PERF_SAMPLE_CGROUP : 0);
	attr->sample_regs_user = fields->user_registers;
	attr->sample_regs_intr = fields->interrupt_registers;
}

static void set_extras(const struct attr_context *context, struct event_spec *spec)
{
	const struct sampling *sampling = context->sampling;
	struct perf_event_attr *attr = &spec->attr;

	set_fields(&sampling->fields, attr);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (attr->type == PERF_TYPE_BREAKPOINT)
		attr->sample_type |= PERF_SAMPLE_ADDR;
	if (sampling->with_data_addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (sampling->with_weights)
		attr->sample_type |=
			context->has_weight_struct ? PERF_SAMPLE_WEIGHT_STRUCT : PERF_SAMPLE_WEIGHT;
	if (sampling->branch_type) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = sampling->branch_type;
	}
	/* Not with the tracking event, whose every record wakes us. */
	attr->context_switch |= sampling->with_switches && !sampling->with_waits &&
				!trace_is_planned(context->trace) && spec == context->events->items;
	attr->write_backward = sampling->overwrites;
	attr->enable_on_exec &= !sampling->delay_ms;
}

/* Some events must lead their group, but cannot take its samples. The next member does. */
static const struct event_spec *sampler_of(const event_spec_list *events, size_t index)
{
	const struct event_spec *leader = &events->items[index];
	bool only_leads = strstr(leader->name, "slots") || strstr(leader->name, "mem-loads-aux");

	return leader + (only_leads && leader != vec_last(events) && leader[1].leader == index);
}

/* Neither a trace nor the event for its switches takes samples. */
static void configure_for_trace(const struct attr_context *context, struct event_spec *spec)
{
	spec->attr.sample_period = 1;
	if (!spec->trace)
		return;
	spec->attr.sample_period = context->trace->period;
	/* perf shows a field of the decoded samples only if this event has it. */
	if (trace_kind_of(spec->trace)->samples_operations)
		spec->attr.sample_type |=
			PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT;
	spec->attr.enable_on_exec &= !context->sampling->delay_ms;
	/* Heirs on several CPUs at once could not share a thread's ring. */
	spec->attr.inherit &= !context->trace->per_thread;
}

struct error *attr_configure(const struct attr_context *context, struct event_spec *spec)
{
	const event_spec_list *events = context->events;
	const struct event_spec *leader = &events->items[spec->leader];
	const struct event_spec *sampler = sampler_of(events, spec->leader);
	struct perf_event_attr *attr = &spec->attr;

	attr_set_common(context, attr);
	attr->sample_type |= PERF_SAMPLE_IP;
	attr->read_format = context->read_format;
	attr->exclude_guest |= !spec->guest_given;
	if (spec->trace || spec->serves_trace) {
		configure_for_trace(context, spec);
		return NULL;
	}
	if (spec != leader) /* it follows its leader */
		attr->disabled = attr->enable_on_exec = 0;
	if (spec->reads_group || leader->reads_group) {
		attr->sample_type |= PERF_SAMPLE_READ;
		attr->read_format |= PERF_FORMAT_GROUP;
		if (context->sampling->fields.running_times)
			attr->read_format |=
				PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	}
	set_extras(context, spec);
	set_stacks(context, spec, leader->reads_group ? sampler : spec);
	/* Without a period of its own, a member is only read, in the samples of others. */
	if (spec == sampler || !leader->reads_group || attr->sample_period)
		return set_rate(context, attr);
	attr->sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	return NULL;
}
