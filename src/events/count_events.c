#include "events/count_events.h"

#include "base/cleanup.h"
#include "events/parse.h"
#include "events/pmu.h"

struct error *count_events_add_default(bool is_system_wide, const char *pmu_directory,
				       event_spec_list *specs)
{
	static const char *const stalls[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
	struct path path;

	TRY(events_parse(is_system_wide ? "cpu-clock" : "task-clock", pmu_directory, specs));
	TRY(events_parse("context-switches,cpu-migrations,page-faults,cycles", pmu_directory,
			 specs));
	for (size_t i = 0; i < ARRAY_SIZE(stalls); i++) {
		if (access(path_format(&path, "%s/cpu/events/%s", pmu_directory, stalls[i]),
			   F_OK) == 0)
			TRY(events_parse(stalls[i], pmu_directory, specs));
	}
	return events_parse("instructions,branches,branch-misses", pmu_directory, specs);
}

struct error *count_events_add_detail(size_t levels, const char *pmu_directory,
				      event_spec_list *specs)
{
	static const char *const details[MAX_DETAIL] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
		 "iTLB-load-misses"),
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};

	for (size_t i = 0; i < MIN(levels, MAX_DETAIL); i++)
		TRY(events_parse(details[i], pmu_directory, specs));
	return NULL;
}

static bool suits_any_core(const struct event_spec *spec)
{
	return !spec->cpus.count &&
	       (event_is_generic_hardware(&spec->attr) || spec->attr.type == PERF_TYPE_RAW);
}

static struct error *add_copy(const struct event_spec *spec, size_t leader, event_spec_list *specs)
{
	TRY(vec_push(specs, *spec));

	struct event_spec *copy = vec_last(specs);

	copy->leader = leader;
	copy->cpus = (u32_vec){ 0 };
	copy->name = strdup(spec->name);
	copy->tracepoint = spec->tracepoint ? strdup(spec->tracepoint) : NULL;
	TRY_ALLOC(copy->name && !copy->tracepoint == !spec->tracepoint);
	return vec_append(&copy->cpus, spec->cpus.items, spec->cpus.count);
}

/* A group's software events follow it, so that they are counted once on each CPU. */
static struct error *bind_to_core(const struct core_pmu *core, struct event_spec *spec)
{
	struct slice modifiers = slice_of(spec->name);
	struct slice name;
	struct path renamed;

	if (suits_any_core(spec)) {
		if (spec->attr.type == PERF_TYPE_RAW)
			spec->attr.type = core->type;
		else
			spec->attr.config |= (uint64_t)core->type << PMU_TYPE_SHIFT;
		slice_next(&modifiers, ':', &name);
		path_format(&renamed, "%s/%.*s/", core->name, SLICE_ARGS(name));
		TRY(event_spec_rename(spec, slice_of(renamed.text), modifiers.data ?: ""));
	}
	spec->core_pmu = core->type;
	spec->cpus.count = 0;
	return vec_append(&spec->cpus, core->cpus.items, core->cpus.count);
}

static struct error *split_group(const struct event_spec *group, size_t size,
				 const core_pmu_list *cores, event_spec_list *split)
{
	size_t first = split->count;
	uint32_t named_core = 0;
	bool is_generic = false;

	for (size_t i = 0; i < size; i++) {
		is_generic |= cores->count && suits_any_core(&group[i]);
		named_core = named_core ?: group[i].core_pmu;
	}
	for (size_t i = 0; !is_generic && i < size; i++)
		TRY(add_copy(&group[i], first, split));
	vec_for_each(core, cores) {
		size_t leader = split->count;

		if (!is_generic || (named_core && named_core != core->type))
			continue;
		for (size_t i = 0; i < size; i++) {
			TRY(add_copy(&group[i], leader, split));
			if (!group[i].core_pmu)
				TRY(bind_to_core(core, vec_last(split)));
			vec_last(split)->split_from = named_core ? 0 : first + i + 1;
		}
	}
	return NULL;
}

struct error *count_events_split_hybrid(const char *pmu_directory, event_spec_list *specs)
{
	AUTO(core_pmu_list_deinit) core_pmu_list cores = { 0 };
	AUTO(event_spec_list_deinit) event_spec_list split = { 0 };

	TRY(pmu_list_hybrid(pmu_directory, &cores));
	if (!cores.count)
		return NULL;
	for (size_t first = 0, end = 0; first < specs->count; first = end) {
		while (end < specs->count && (end == first || specs->items[end].leader == first))
			end++;
		TRY(split_group(&specs->items[first], end - first, &cores, &split));
	}
	event_spec_list_deinit(specs);
	*specs = split;
	split = (event_spec_list){ 0 };
	return NULL;
}
