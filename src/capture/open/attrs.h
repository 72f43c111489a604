/*
 * Fills in the attr of a sampling event from the user's flags: its rate, its stacks and its other
 * fields. It opens no event. What must be found out by trial, plan.c puts in the context.
 */
#pragma once

#include "base/notice.h"
#include "capture/open/sampling.h"
#include "capture/target/target.h"

struct attr_context {
	const event_spec_list *events; /* all of the recording's */
	const struct trace_plan *trace;
	const struct sampling *sampling;
	const struct target *target;
	const struct notice_sink *notices;
	struct clock_choice clock;
	uint64_t read_format;
	bool has_weight_struct;
};

/* What all events share, so that every record's trailer has the same layout. */
void attr_set_common(const struct attr_context *context, struct perf_event_attr *attr);
/* That and all the rest, for one of the context's events. */
MUST_USE struct error *attr_configure(const struct attr_context *context, struct event_spec *spec);
/* Call it after the fall-backs, since it depends on whether the event is still precise. */
void attr_ask_for_user_chain(const struct sampling *sampling, struct perf_event_attr *attr);

/* Whether the event's stacks will be unwound from copies of the user's stack. */
bool event_unwinds_user_stacks(const struct event_spec *spec, const struct sampling *sampling);
