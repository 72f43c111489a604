/*
 * Turns the user's events and flags into attrs that this kernel accepts from this user. A plan adds
 * the events that the flags imply, and finds out by trial which features the kernel has. attrs.h
 * then fills in each attr, and negotiation.h falls back where the kernel refuses one.
 */
#pragma once

#include "base/notice.h"
#include "capture/open/negotiation.h"
#include "capture/open/sampling.h"
#include "capture/target/target.h"

struct plan {
	event_spec_list events;
	struct core_terms core_terms;
	/*
	 * Mappings, names and forks come through an event and rings of their own, which wake us at
	 * once: a binary can be opened for certain only while a process that maps it is alive.
	 */
	struct perf_event_attr tracking;
	struct trace_plan trace;
	bool uses_cgroup; /* for the tracking event, and those that say so */
};

/* Takes over `events`, and adds the default if there are none. Each fall-back is a notice. */
MUST_USE struct error *plan_init(struct plan *plan, event_spec_list *events,
				 const struct sampling *sampling, const struct target *target,
				 const struct notice_sink *notices);
void plan_deinit(struct plan *plan);

/* Whether it takes samples, but not of every event. */
static inline bool attr_skips_events(const struct perf_event_attr *attr)
{
	return attr->freq || attr->sample_period > 1;
}

/* Whether it is a clock or a generic hardware event, which short threads would escape. */
bool attr_suits_cgroup(const struct perf_event_attr *attr);
/* Whether its stacks could get frames of Python, Java and JavaScript. */
bool plan_has_runtime_frames(const event_spec_list *events, const struct sampling *sampling);
/* Whether a plan of these events would have a use for the workload's own cgroup. */
bool plan_wants_cgroup(const event_spec_list *events, const struct sampling *sampling);
