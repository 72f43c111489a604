#include "capture/open/catalogue.h"

#include "abi/event_names.h"
#include "capture/open/fallback.h"
#include "capture/open/open_event.h"
#include "events/pfm.h"
#include "events/pmu.h"
#include "tracepoint/tracefs.h"

#include <fnmatch.h>

void catalogue_deinit(struct catalogue *catalogue)
{
	vec_deinit(&catalogue->entries);
	arena_deinit(&catalogue->strings);
}

static const char *keep(struct catalogue *catalogue, const char *text)
{
	return text && text[0] ? arena_copy(&catalogue->strings, text, strlen(text)) : "";
}

struct error *catalogue_add_entry(struct catalogue *catalogue, struct catalogue_entry entry)
{
	TRY_ALLOC(entry.name = keep(catalogue, entry.name));
	TRY_ALLOC(entry.alias = keep(catalogue, entry.alias));
	TRY_ALLOC(entry.description = keep(catalogue, entry.description));
	return vec_push(&catalogue->entries, entry);
}

/* Only opening a generic event tells whether the CPU has it. `core` may be NULL. Returns 0 or the
 * errno. */
static int probe(const struct generic_event *event, const struct core_pmu *core,
		 const char *pmu_directory)
{
	struct open_request request = {
		.attr = { .type = event->type,
			  .config = event->config |
				    (core ? (uint64_t)core->type << PMU_TYPE_SHIFT : 0),
			  .disabled = 1,
			  .exclude_kernel = 1,
			  .exclude_hv = 1 },
		.cpu = NO_ID,
		.leader_fd = -1,
		.cgroup_fd = -1,
	};
	int errnum = open_event_try(&request);

	return errnum == ENOENT && core_pmu_use_own_code(pmu_directory, &request.attr) ? 0 : errnum;
}

static struct error *add_if_present(struct catalogue *catalogue, enum event_kind kind,
				    const struct generic_event *event, const core_pmu_list *cores,
				    const char *pmu_directory)
{
	AUTO(buffer_deinit) struct buffer where = { 0 };
	size_t kinds = MAX(cores->count, 1);
	size_t present = 0;

	for (size_t i = 0; i < kinds; i++) {
		const struct core_pmu *core = cores->count ? &cores->items[i] : NULL;
		int errnum = probe(event, core, pmu_directory);

		if (refusal_is_of_permission(errnum))
			return error_system(
				errnum,
				"this user may not open any (see kernel.perf_event_paranoid)");
		if (!errnum && core)
			buffer_printf(&where, "%s%s", present ? " and " : "only on ", core->name);
		present += !errnum;
	}
	TRY(buffer_check(&where));
	if (!present)
		return NULL;
	return catalogue_add_entry(
		catalogue, (struct catalogue_entry){ kind, event->name, event->alias,
						     present < kinds ? buffer_text(&where) : "" });
}

static struct error *add_generic(struct catalogue *catalogue, enum event_kind kind, uint32_t type,
				 const char *pmu_directory)
{
	AUTO(core_pmu_list_deinit) core_pmu_list cores = { 0 };
	struct generic_event event;

	if (type != PERF_TYPE_SOFTWARE)
		TRY(pmu_list_hybrid(pmu_directory, &cores));
	for (size_t i = 0; generic_event_at(type, i, &event); i++)
		TRY(add_if_present(catalogue, kind, &event, &cores, pmu_directory));
	return NULL;
}

static struct error *add_tools(struct catalogue *catalogue)
{
	for (enum tool_event tool = TOOL_DURATION; tool < TOOL_END; tool++)
		TRY(catalogue_add_entry(
			catalogue, (struct catalogue_entry){ KIND_TOOL, tool_event_name(tool) }));
	return NULL;
}

static struct error *add_events_of_pmu(struct catalogue *catalogue, const char *directory,
				       const char *pmu)
{
	AUTO(directory_deinit) struct directory events = { 0 };
	struct path folder;
	struct path path;

	TRY(error_tolerate(
		directory_read(path_format(&folder, "%s/%s/events", directory, pmu), &events)));
	vec_for_each(event, &events.names) {
		char terms[256];

		if (strchr(*event, '.') || /* NAME.scale and the like */
		    !file_read_line(path_format(&path, "%s/%s", folder.text, *event), terms,
				    sizeof(terms)))
			continue;
		path_format(&path, "%s/%s/", pmu, *event);
		TRY(catalogue_add_entry(
			catalogue, (struct catalogue_entry){ KIND_PMU, path.text, "", terms }));
	}
	return NULL;
}

static struct error *add_pmus(struct catalogue *catalogue, const char *directory)
{
	AUTO(directory_deinit) struct directory pmus = { 0 };

	TRY(directory_read(directory, &pmus));
	vec_for_each(pmu, &pmus.names)
		TRY(add_events_of_pmu(catalogue, directory, *pmu));
	return NULL;
}

/* A pfm_visitor. */
static struct error *add_pfm_event(void *context, const char *name, const char *description)
{
	return catalogue_add_entry(context,
				   (struct catalogue_entry){ KIND_PFM, name, "", description });
}

/* The library goes by the CPU's model, which a virtual machine without a PMU has too. */
static struct error *add_pfm(struct catalogue *catalogue, const char *pmu_directory)
{
	struct generic_event cycles = { .type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_CPU_CYCLES };

	if (refusal_is_of_event(probe(&cycles, NULL, pmu_directory)) && !getenv("LIBPFM_FORCE_PMU"))
		return error_failed("this machine has no PMU, as is usual for virtual ones");
	return pfm_list(add_pfm_event, catalogue);
}

static struct error *add_tracepoints(struct catalogue *catalogue)
{
	AUTO(tracefs_close) struct tracefs tracefs = { .mount_fd = -1 };
	AUTO(tracepoint_list_deinit) tracepoint_list found = { 0 };

	TRY(tracefs_open(&tracefs));
	TRY(tracefs_find(&tracefs, "*", "*", &found));
	vec_for_each(tracepoint, &found)
		TRY(catalogue_add_entry(
			catalogue, (struct catalogue_entry){ KIND_TRACEPOINT, tracepoint->name }));
	return NULL;
}

static struct error *add_kind(struct catalogue *catalogue, enum event_kind kind,
			      const char *pmu_directory)
{
	switch (kind) {
	case KIND_HARDWARE:
		return error_context(
			add_generic(catalogue, kind, PERF_TYPE_HARDWARE, pmu_directory),
			"hardware events");
	case KIND_SOFTWARE:
		return error_context(
			add_generic(catalogue, kind, PERF_TYPE_SOFTWARE, pmu_directory),
			"software events");
	case KIND_CACHE:
		return error_context(
			add_generic(catalogue, kind, PERF_TYPE_HW_CACHE, pmu_directory),
			"cache events");
	case KIND_TOOL:
		return add_tools(catalogue);
	case KIND_PMU:
		return error_context(add_pmus(catalogue, pmu_directory), "the PMUs' events");
	case KIND_PFM:
		return error_context(add_pfm(catalogue, pmu_directory), "the CPU model's events");
	case KIND_TRACEPOINT:
		return error_context(add_tracepoints(catalogue), "tracepoints");
	default:
		return NULL;
	}
}

struct error *catalogue_add(struct catalogue *catalogue, enum event_kind kind,
			    const char *pmu_directory, const struct notice_sink *notices)
{
	struct error *error = add_kind(catalogue, kind, pmu_directory);

	if (error && error->kind != ERROR_NO_MEMORY)
		notice(notices, "not listing %s", error->message);
	return error_tolerate(error);
}

bool catalogue_entry_matches(const struct catalogue_entry *entry, const char *pattern)
{
	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, entry->name, FNM_CASEFOLD) == 0 ||
		       (entry->alias[0] && fnmatch(pattern, entry->alias, FNM_CASEFOLD) == 0);
	return strcasestr(entry->name, pattern) || strcasestr(entry->alias, pattern) ||
	       (entry->kind != KIND_PMU && strcasestr(entry->description, pattern));
}
