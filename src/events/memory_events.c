#include "events/memory_events.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "events/parse.h"

#include <inttypes.h>

static bool has_entry(const char *pmu_directory, const char *pmu, const char *entry)
{
	struct path path;

	return access(path_format(&path, "%s/%s/%s", pmu_directory, pmu, entry), F_OK) == 0;
}

static struct error *add_loads(const struct memory_request *request, const char *pmu_directory,
			       const char *pmu, event_spec_list *specs)
{
	struct path loads;
	struct path group;

	path_format(&loads, "%s/mem-loads,ldlat=%" PRIu64 "/%sP", pmu, request->least_latency,
		    request->modes);
	/* From Sapphire Rapids on, the level is right only if this other event leads the group. */
	if (has_entry(pmu_directory, pmu, "events/mem-loads-aux"))
		return events_parse(path_format(&group, "{%s/mem-loads-aux/%s,%s}", pmu,
						request->modes, loads.text),
				    pmu_directory, specs);
	return events_parse(loads.text, pmu_directory, specs);
}

struct error *memory_events_add(const struct memory_request *request, const char *pmu_directory,
				event_spec_list *specs)
{
	static const char *const pmus[] = { "cpu", "cpu_core", "cpu_atom" };
	size_t before = specs->count;
	struct path text;

	for (const char *const *pmu = pmus; pmu < pmus + ARRAY_SIZE(pmus); pmu++) {
		if (request->loads && has_entry(pmu_directory, *pmu, "events/mem-loads"))
			TRY(add_loads(request, pmu_directory, *pmu, specs));
		if (request->stores && has_entry(pmu_directory, *pmu, "events/mem-stores"))
			TRY(events_parse(
				path_format(&text, "%s/mem-stores/%sP", *pmu, request->modes),
				pmu_directory, specs));
	}
	if (specs->count > before)
		return NULL;
	if (!has_entry(pmu_directory, "ibs_op", "type"))
		return error_failed("this machine cannot sample %s: that needs Intel's PEBS or "
				    "AMD's IBS, which a virtual machine often "
				    "lacks; -e page-faults gives the addresses that fault",
				    request->loads ? "loads" : "stores");
	if (!request->loads || !request->stores)
		return error_usage("AMD's IBS samples every kind of instruction; leave out -t, and "
				   "report with -s op");
	return events_parse(path_format(&text, "ibs_op//%s", request->modes), pmu_directory, specs);
}
