/* What the user asks of sampling, apart from the events and the target. plan.h carries it out. */
#pragma once

#include "capture/open/trace_plan.h"
#include "capture/target/control.h"
#include "events/modifiers.h"

#define DEFAULT_FREQUENCY 999
#define MAX_FREQUENCY UINT64_MAX /* stands for the most that the kernel allows */

/* What samples carry only on request. */
struct optional_fields {
	uint64_t user_registers; /* a mask, as in the attr */
	uint64_t interrupt_registers;
	bool period;
	bool identifier;
	bool physical_address;
	bool data_page_size;
	bool code_page_size;
	bool transaction;
	bool cgroup;
	bool running_times; /* with the counts that samples read */
};

/* Zeroed, it gives the defaults. */
struct sampling {
	uint64_t frequency;
	uint64_t period;
	uint64_t default_frequency; /* in place of DEFAULT_FREQUENCY */
	bool needs_exact_frequency;
	bool takes_no_samples; /* the events only count */
	bool may_replace_cycles; /* with cpu-clock, where there is no PMU */
	struct mode_choice modes;
	struct guest_sides sides;
	struct stack_request stacks;
	struct mode_choice stack_parts;
	bool omits_default_stacks; /* those that the default event has unasked */
	bool omits_runtime_frames; /* see runtimes/runtime.h */
	size_t ring_size; /* for each CPU */

	bool stores_raw_stacks;
	bool with_data_addresses;
	bool with_weights;
	bool with_data_mappings;
	struct optional_fields fields;
	bool with_namespaces;
	bool with_thread_counts; /* the kernel's READ records are stored */
	bool with_switches;
	bool with_waits; /* see abi/off_cpu.h */
	bool with_wakers; /* with it: their stacks */
	bool with_totals; /* see abi/totals.h */
	bool with_running_totals; /* every second, and not only at the end */
	uint64_t branch_type; /* which branches to record with each sample */
	uint64_t delay_ms; /* or UNTIL_ENABLED */
	struct control *control; /* or NULL */
	const struct note
		*metrics; /* over the counters that samples carry, for a recorder to store */
	size_t metric_count;
	bool overwrites; /* the rings keep only the newest samples, and are read at the end */
	struct clock_choice {
		bool is_given;
		int32_t id;
	} clock;
	struct trace_request trace;
};

/* Whether there may be times when the target runs and is not sampled. */
static inline bool sampling_has_pauses(const struct sampling *sampling)
{
	return sampling->delay_ms || sampling->control;
}
