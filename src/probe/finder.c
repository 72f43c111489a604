#include "probe/finder.h"

#include "probe/arguments.h"
#include "probe/event_names.h"
#include "probe/finder_state.h"
#include "probe/go_code.h"
#include "probe/instances.h"
#include "probe/instructions.h"
#include "probe/marker_arguments.h"
#include "probe/markers.h"
#include "probe/return_hazard.h"
#include "probe/statements.h"
#include "probe/timed_sites.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

struct error *probe_finder_create(const struct probe_target *target,
				  const struct finder_options *options,
				  struct probe_finder **finder)
{
	TRY_ALLOC(*finder = malloc(sizeof(**finder)));
	**finder = (struct probe_finder){ .options = options, .image.target = target };
	return NULL;
}

void probe_finder_destroy(struct probe_finder *finder)
{
	if (finder)
		image_deinit(&finder->image);
	free(finder);
}

struct error *probe_finder_build_id(struct probe_finder *finder, struct build_id *id)
{
	return image_build_id(&finder->image, id);
}

/* Appends every SDT marker, as the group sdt_PROVIDER and the event NAME. */
static struct error *find_markers(struct probe_finder *finder, probe_definitions *definitions)
{
	if (!image_is_user(&finder->image))
		return NULL;
	TRY(image_open(&finder->image));
	return markers_list(&finder->image, definitions);
}

static struct error *resolve_marker(struct probe_finder *finder,
				    const struct specification *specification,
				    probe_definitions *definitions)
{
	AUTO(probe_definitions_deinit) probe_definitions markers = { 0 };
	bool has_provider = strchr(specification->marker, ':');

	if (!image_is_user(&finder->image))
		return error_usage("a marker is in a program or library; name that with -x");
	TRY(find_markers(finder, &markers));
	vec_for_each(marker, &markers) {
		char name[2 * PROBE_NAME_SIZE];

		snprintf(name, sizeof(name), "%s:%s", marker->group, marker->event);
		if (fnmatch(specification->marker, has_provider ? name : marker->event, 0) != 0)
			continue;
		TRY(marker_arguments_apply(specification, marker));
		if (specification->group)
			snprintf(marker->group, PROBE_NAME_SIZE, "%s", specification->group);
		if (specification->event)
			snprintf(marker->event, PROBE_NAME_SIZE, "%s", specification->event);
		TRY(probe_definitions_add(definitions, marker));
	}
	if (definitions->count)
		return NULL;
	return error_failed("%s has no marker '%s'; `readelf -n` lists those that it has",
			    finder->image.name, specification->marker);
}

static struct error *define_one(struct site_search *search, const struct site *site,
				struct event_namer *namer, probe_definitions *definitions)
{
	AUTO(buffer_deinit) struct buffer place = { 0 };
	AUTO(buffer_deinit) struct buffer arguments = { 0 };
	bool is_go = go_is_at(search->image, site->address);
	struct probe_definition definition = { .is_return = search->specification->is_return &&
							    !is_go && !site->exit,
					       .path = (char *)search->image->target->path };

	if (site->is_indirect)
		return error_failed(
			"%s is an indirect function, whose code only chooses an implementation "
			"when it is linked; probe those, which -F lists if there are debug symbols",
			site->function);
	if (search->specification->offset)
		TRY(instruction_check_start(search->image, site->address));
	if (search->specification->is_absolute && image_is_user(search->image) && !is_go)
		buffer_printf(&place, "0x%" PRIx64, search->specification->offset);
	else
		TRY(error_context(
			image_put_place(search->image, site->exit ?: site->address, &place),
			"cannot probe %s", site->function));
	TRY(arguments_put(search, site, &arguments));
	if (search->times_calls)
		timed_site_put_identity(search->image, site, search->specification->is_return,
					&arguments);
	definition.place = (char *)buffer_text(&place);
	definition.arguments = (char *)buffer_text(&arguments);
	TRY(buffer_check(&place));
	TRY(buffer_check(&arguments));
	TRY(event_namer_name(namer, search, site, &definition));
	/* Two overloads may end in one function. */
	for (size_t i = 0; site->exit && i < definitions->count; i++) {
		if (probe_names_equal(&definitions->items[i], &definition) &&
		    strcmp(definitions->items[i].place, definition.place) == 0)
			return NULL;
	}
	return probe_definitions_add(definitions, &definition);
}

static struct error *define(struct site_search *search, const struct site *site,
			    struct event_namer *namer, probe_definitions *definitions)
{
	AUTO_FREE u64_vec addresses = { 0 };
	struct site moved = *site;

	if (!go_is_at(search->image, site->address))
		return define_one(search, site, namer, definitions);
	TRY(go_site_addresses(search, site, &addresses));
	vec_for_each(address, &addresses) {
		moved.address = *address;
		TRY(define_one(search, &moved, namer, definitions));
	}
	return NULL;
}

/* A site that cannot be probed is left out, unless that leaves none. */
static struct error *define_all(struct site_search *search, probe_definitions *definitions)
{
	AUTO(event_namer_deinit) struct event_namer namer = { 0 };
	struct error *first = NULL;
	size_t failures = 0;

	vec_for_each(site, &search->sites) {
		struct error *error = define(search, site, &namer, definitions);

		if (error && error->kind != ERROR_FAILED)
			return error_first(error, first);
		failures += error != NULL;
		first = error_first(first, error);
	}
	if (!first || !definitions->count)
		return first;
	notice(search->notices, "left out %zu of %zu places; the first: %s", failures,
	       search->sites.count, first->message);
	error_destroy(first);
	return NULL;
}

/* For a program, as in perf, the number is an offset in its file. */
static struct error *add_absolute_site(struct site_search *search)
{
	uint64_t address = search->specification->offset;
	struct image *image = search->image;
	char name[PROBE_NAME_SIZE];
	struct site site = { .address = address };

	if (search->needs_dwarf)
		return error_usage("an address takes no variables; use FUNCTION+OFFSET");
	if (image_is_user(image) &&
	    !elf_file_address_of(elf_code_file(image->code), address, &site.address))
		return error_failed("0x%" PRIx64 " is not an offset in the code of %s", address,
				    image->name);
	snprintf(name, sizeof(name), "abs_%" PRIx64, address);
	TRY_ALLOC(site.function = arena_copy(&search->strings, name, strlen(name)));
	return vec_push(&search->sites, site);
}

static void warn_of_return_probes(const struct site_search *search,
				  const probe_definitions *definitions)
{
	const char *hazard = NULL;

	vec_for_each(definition, definitions) {
		if (definition->is_return && image_is_user(search->image))
			hazard = hazard ?: return_probe_hazard(search->image);
	}
	if (hazard)
		notice(search->notices,
		       "%s %s, and an exception or a switch of stacks inside a call with a "
		       "%%return "
		       "probe kills the program; 'kymo latency' times calls safely",
		       search->image->name, hazard);
}

struct error *probe_check_count(const struct finder_options *options, size_t count, size_t limit)
{
	if (count <= limit)
		return NULL;
	return error_failed("that is %zu places, and the limit is %zu; narrow it down%s", count,
			    limit,
			    options->times_calls ? "" : ", or raise the limit with --max-probes");
}

static struct error *resolve_place(struct probe_finder *finder,
				   const struct specification *specification,
				   probe_definitions *definitions)
{
	size_t limit = finder->options->max_probes ?: DEFAULT_MAX_PROBES;
	AUTO(site_search_deinit)
	struct site_search search = {
		.image = &finder->image,
		.specification = specification,
		.skips_inlines = finder->options->skips_inlines,
		.needs_dwarf = specification_has_variables(specification),
		.notices = &finder->options->notices,
		.times_calls = finder->options->times_calls,
	};

	TRY(image_open(&finder->image));
	TRY(specification->is_absolute ? add_absolute_site(&search) : site_search_run(&search));
	if (search.times_calls)
		TRY(timed_sites_adjust(&search));
	TRY(define_all(&search, definitions));
	TRY(probe_check_count(finder->options, definitions->count, limit));
	warn_of_return_probes(&search, definitions);
	return NULL;
}

struct error *probe_finder_resolve(struct probe_finder *finder, const char *specification,
				   probe_definitions *definitions)
{
	AUTO(specification_deinit) struct specification parsed = { 0 };
	AUTO(probe_definitions_deinit) probe_definitions found = { 0 };

	TRY(specification_parse(specification, &parsed));
	TRY(parsed.marker ? resolve_marker(finder, &parsed, &found) :
			    resolve_place(finder, &parsed, &found));
	TRY(vec_append(definitions, found.items, found.count));
	found.count = 0;
	return NULL;
}

/* Of the statements that begin at an address, the last in the outermost function; or NULL. */
static struct statement *statement_at(statement_list *statements, uint64_t address)
{
	struct statement *found = NULL;

	vec_for_each(statement, statements) {
		if (statement->address == address &&
		    (!found || found->scope.addr == statement->scope.addr))
			found = statement;
	}
	return found;
}

/* Appends nothing unless a function or a statement begins at the address. */
static struct error *describe_line(struct image *image, uint64_t address, bool is_return,
				   struct buffer *out)
{
	AUTO(arena_deinit) struct arena strings = { 0 };
	AUTO_FREE statement_list statements = { 0 };
	struct call_chain chain = { .count = 0 };
	struct dwarf_units *units;
	const char *name;

	TRY(image_units(image, &units));

	struct dwarf_unit *unit = units ? dwarf_units_at(units, address) : NULL;

	if (unit)
		TRY(dwarf_unit_calls_at(unit, address, &chain));
	if (!chain.count)
		return NULL;

	struct statement *found = &(struct statement){ .scope = chain.calls[0] };

	if (address != entry_address(&found->scope)) {
		TRY(statements_find(unit, (struct line_span){ NULL, 1, UINT_MAX }, &statements));
		found = statement_at(&statements, address);
	}
	if (!found)
		return NULL;

	const char *file = dwarf_unit_file(unit, &found->scope, DW_AT_decl_file);
	uint64_t first = die_number(&found->scope, DW_AT_decl_line);

	TRY(instance_name(&found->scope, &strings, &name));
	buffer_puts(out, name);
	if (found->line > first)
		buffer_printf(out, ":%" PRIu64, found->line - first);
	buffer_printf(out, "%s%s%s", is_return ? "%return" : "", file ? "@" : "", file ?: "");
	return buffer_check(out);
}

struct error *probe_finder_describe(struct probe_finder *finder,
				    const struct probe_definition *definition, struct buffer *out)
{
	struct image *image = &finder->image;

	TRY(image_open(image));

	uint64_t address = image_address_of(image, definition->place);
	struct symbol *symbol = address ? symbol_table_at(image->symbols, address) : NULL;
	const char *name = definition->place;
	size_t start = out->size;

	TRY(describe_line(image, address, definition->is_return, out));
	if (out->size > start)
		return NULL;
	if (symbol)
		TRY(symbol_table_readable_name(image->symbols, symbol, &name));
	buffer_puts(out, name);
	if (symbol && address > symbol->start)
		buffer_printf(out, "+%" PRIu64, address - symbol->start);
	buffer_puts(out, definition->is_return ? "%return" : "");
	return buffer_check(out);
}
