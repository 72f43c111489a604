#include "aggregate/metrics/events.h"

#include "base/cleanup.h"
#include "events/count_events.h"
#include "events/modifiers.h"
#include "events/parse.h"
#include "events/pmu.h"

#include <ctype.h>
#include <strings.h>

/* NAME:MODIFIERS, or PMU/NAME,TERMS/MODIFIERS with the PMU of the table's cores. */
struct parts {
	struct slice name;
	struct slice terms;
	struct slice modifiers;
};

bool metric_event_needs_slots(const struct metric_table *table, const struct event_spec *spec)
{
	/* The event is 0, and the unit mask 0x80 plus the metric's place in its register. */
	return spec->attr.type == PERF_TYPE_RAW && (spec->attr.config & ~0x700ULL) == 0x8000 &&
	       metric_table_find_event(table, slice_of("TOPDOWN.SLOTS"));
}

/* Anything else, such as an event of another PMU, is all name. */
static struct parts split(const struct metric_table *table, const char *text)
{
	struct parts parts = { slice_of(text), slice_of(""), slice_of("") };
	struct slice rest = parts.name;
	const char *colon = strrchr(text, ':');
	struct slice pmu;

	slice_next(&rest, '/', &pmu);
	if (!rest.data && colon && modifiers_are_valid(slice_of(colon + 1))) {
		parts.name.size = (size_t)(colon - text);
		parts.modifiers = slice_of(colon + 1);
	} else if (rest.data && table->core &&
		   (slice_equals(pmu, "cpu") || slice_equals(pmu, table->core->name))) {
		slice_next(&rest, '/', &parts.terms);
		slice_next(&parts.terms, ',', &parts.name);
		parts.terms.data = parts.terms.data ?: "";
		parts.modifiers = rest.data ? rest : parts.modifiers;
	}
	return parts;
}

static const char *spell_with_pmu(const struct metric_table *table, struct parts parts,
				  struct path *text)
{
	return path_format(text, "%s/%.*s%s%.*s/%.*s", table->core->name, SLICE_ARGS(parts.name),
			   parts.terms.size ? "," : "", SLICE_ARGS(parts.terms),
			   SLICE_ARGS(parts.modifiers));
}

/* Leaves one spec in `found`, or none if it fails. */
static struct error *parse_one(const struct metric_table *table, const char *text,
			       event_spec_list *found)
{
	AUTO(event_spec_list_deinit) event_spec_list parsed = { 0 };

	TRY(events_parse(text, PMU_DIRECTORY, &parsed));
	if (parsed.count != 1)
		return error_failed("'%s' is more than one event", text);
	TRY(count_events_split_hybrid(PMU_DIRECTORY, &parsed));
	vec_for_each(spec, &parsed) {
		if (!spec->core_pmu || (table->core && spec->core_pmu == table->core->type))
			return count_events_add_copy(spec, 0, found);
	}
	return error_failed("this kind of core has no event '%s'", text);
}

static struct error *parse_bare_name(const struct metric_table *table, struct slice name,
				     event_spec_list *found)
{
	struct path text;
	struct error *error = parse_one(table, path_format(&text, "%.*s", SLICE_ARGS(name)), found);

	if (!error)
		return NULL;
	for (char *at = text.text; *at; at++)
		*at = (char)tolower((uint8_t)*at);
	error_destroy(parse_one(table, text.text, found));
	return found->count ? error_tolerate(error) : error;
}

static struct error *add_terms(const struct metric_table *table, struct slice terms,
			       struct event_spec *spec)
{
	AUTO(event_spec_list_deinit) event_spec_list unused = { 0 };
	struct pmu pmu;

	if (!table->core || spec->attr.type != table->core->type)
		return error_failed("%s cannot take the terms '%.*s'", spec->name,
				    SLICE_ARGS(terms));
	TRY(vec_extend_to(&unused, 1));
	TRY(pmu_open(PMU_DIRECTORY, slice_of(table->core->name), &pmu, unused.items));
	return pmu_apply_terms(&pmu, terms, spec);
}

static struct error *resolve(const struct metric_table *table, struct parts parts,
			     event_spec_list *found)
{
	const char *meaning = metric_table_find_event(table, parts.name);
	struct path text;

	/* libpfm4 would give the event of one unit, such as one memory channel, for all of them. */
	if (!meaning && parts.name.size > 4 && strncasecmp(parts.name.data, "UNC_", 4) == 0)
		return error_failed("%.*s is an uncore event, which metrics cannot use",
				    SLICE_ARGS(parts.name));
	parts.name = meaning ? slice_of(meaning) : parts.name;
	if (table->core && !memchr(parts.name.data, '/', parts.name.size)) {
		struct error *error = parse_one(table, spell_with_pmu(table, parts, &text), found);

		/* A bare name may yet be libpfm4's, or not of the cores at all. */
		if (!error || memchr(parts.name.data, '=', parts.name.size))
			return error;
		error_destroy(error);
	}
	TRY(parse_bare_name(table, parts.name, found));
	if (parts.terms.size)
		TRY(add_terms(table, parts.terms, found->items));
	return modifiers_apply(parts.modifiers, true, found->items);
}

/* `is_in_samples` says that `wanted` will get the modes of `spec`, unless it names its own. */
static bool serves_for(const struct event_spec *spec, const struct event_spec *wanted,
		       bool is_in_samples)
{
	const struct perf_event_attr *a = &spec->attr;
	const struct perf_event_attr *b = &wanted->attr;

	return spec->tool == wanted->tool && a->type == b->type && a->config == b->config &&
	       a->config1 == b->config1 && a->config2 == b->config2 &&
	       ((is_in_samples && !wanted->modes_given) ||
		(a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
		 a->exclude_host == b->exclude_host && a->exclude_guest == b->exclude_guest));
}

struct error *metric_event_add(const struct metric_table *table, const char *name,
			       event_spec_list *specs, size_t *index)
{
	AUTO(event_spec_list_deinit) event_spec_list found = { 0 };
	struct parts parts = split(table, name);
	struct path text;

	TRY(resolve(table, parts, &found));
	if (found.items->modes_given && metric_event_needs_slots(table, found.items))
		return error_failed(
			"%s cannot have modes of its own, since it shares those of slots", name);
	for (*index = 0; *index < specs->count; ++*index) {
		/* In a group that samples, only the leader's modes pass to the rest. */
		if (serves_for(&specs->items[*index], found.items,
			       *index == 0 && specs->items[0].reads_group))
			return NULL;
	}
	if (table->core && found.items->core_pmu)
		name = spell_with_pmu(table, parts, &text);
	found.items->split_from = 0;
	TRY(event_spec_rename(found.items, slice_of(name), ""));
	return count_events_add_copy(found.items, specs->count, specs);
}
