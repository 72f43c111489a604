#include "analysis/cost_unit.h"

enum cost_unit cost_unit_of(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (strcmp(event->name, WALL_TIME_NAME) == 0)
		return COST_WALL_TIME;
	if (attr->type == PERF_TYPE_SOFTWARE &&
	    (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK))
		return COST_CPU_TIME;
	return COST_EVENTS;
}
