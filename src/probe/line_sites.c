#include "probe/line_sites.h"

#include "probe/instances.h"

#include <fnmatch.h>
#include <limits.h>

struct error *site_statements(const struct site *site, statement_list *statements)
{
	AUTO_FREE statement_list all = { 0 };
	Dwarf_Die scope = site->scope;
	struct line_span span = { dwarf_unit_file(site->unit, &scope, DW_AT_decl_file),
				  (unsigned)die_number(&scope, DW_AT_decl_line), UINT_MAX };

	TRY(statements_find(site->unit, span, &all));
	vec_for_each(statement, &all) {
		if (statement->scope.addr == scope.addr)
			TRY(vec_push(statements, *statement));
	}
	return NULL;
}

static void put_without_blanks(struct slice text, struct buffer *out)
{
	for (struct slice word; (word = slice_word(&text)).size;)
		buffer_put(out, word.data, word.size);
}

/* The lines of one file that match a lazy pattern. */
struct lazy_lines {
	const char *file;
	VEC(bool) matches;
};

static void lazy_lines_deinit(struct lazy_lines *lines)
{
	vec_deinit(&lines->matches);
}

static struct error *lazy_lines_load(struct lazy_lines *lines, const struct statement *statement,
				     const char *pattern)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };
	AUTO(buffer_deinit) struct buffer packed = { 0 };

	if (lines->file && strcmp(lines->file, statement->file) == 0)
		return NULL;
	lines->file = statement->file;
	lines->matches.count = 0;
	TRY(source_read(statement->unit, statement->file, NULL, &text));
	for (struct slice rest = slice_of_bytes(buffer_bytes(&text)), line;
	     slice_next(&rest, '\n', &line);) {
		packed.size = 0;
		put_without_blanks(line, &packed);
		TRY(vec_push(&lines->matches, fnmatch(pattern, buffer_text(&packed), 0) == 0));
	}
	return buffer_check(&packed);
}

static struct error *add_site(struct site_search *search, struct statement *statement,
			      const char *function)
{
	struct site site = { statement->address, function, .unit = statement->unit,
			     .scope = statement->scope, .frame = statement->frame };

	site.is_entry = site.address == entry_address(&site.scope);
	if (!function)
		TRY(instance_name(&site.scope, &search->strings, &site.function));
	return vec_push(&search->sites, site);
}

/* `base` is what the specification's line counts from. */
static struct error *choose(struct site_search *search, statement_list *statements, unsigned base,
			    const char *function)
{
	const struct specification *specification = search->specification;
	AUTO(lazy_lines_deinit) struct lazy_lines lazy = { 0 };

	vec_for_each(statement, statements) {
		bool is_chosen = statement->line == base + specification->line;

		if (specification->pattern) {
			TRY(lazy_lines_load(&lazy, statement, specification->pattern));
			is_chosen = statement->line <= lazy.matches.count &&
				    lazy.matches.items[statement->line - 1];
		}
		if (is_chosen)
			TRY(add_site(search, statement, function));
	}
	return NULL;
}

static struct error *find_in_functions(struct site_search *search)
{
	AUTO_FREE typeof(search->sites) entries = search->sites;
	AUTO_FREE statement_list statements = { 0 };

	memset(&search->sites, 0, sizeof(search->sites));
	vec_for_each(entry, &entries) {
		statements.count = 0;
		TRY(site_statements(entry, &statements));
		TRY(choose(search, &statements,
			   (unsigned)die_number(&entry->scope, DW_AT_decl_line), entry->function));
	}
	return NULL;
}

struct error *line_sites_find(struct site_search *search, struct dwarf_units *units)
{
	const struct specification *specification = search->specification;
	const char *name = specification->function ?: specification->file;
	struct line_span span = { specification->file, specification->line,
				  specification->line ?: UINT_MAX };
	AUTO_FREE statement_list statements = { 0 };

	if (specification->function) {
		TRY(find_in_functions(search));
	} else {
		vec_for_each(unit, &units->list)
			TRY(statements_find(unit, span, &statements));
		TRY(choose(search, &statements, 0, NULL));
	}
	if (search->sites.count)
		return NULL;
	if (specification->pattern)
		return error_failed("no line of %s that has code matches '%s'; `kymo probe -L %s` "
				    "shows the lines",
				    name, specification->pattern, name);
	return error_failed(
		"%s has no code for line %u of %s; `kymo probe -L %s` numbers the lines "
		"that have some",
		search->image->name, specification->line, name, name);
}
