#include "probe/sites.h"

#include "base/suggest.h"
#include "probe/names.h"

#include <inttypes.h>

void site_search_deinit(struct site_search *search)
{
	vec_deinit(&search->sites);
	arena_deinit(&search->strings);
}

/* Aliases have one address, so the best name is taken: the table lists it last. */
static struct error *find_symbols(struct site_search *search)
{
	const struct specification *specification = search->specification;
	struct symbol_table *table = search->image->symbols;
	struct slice keyword = function_keyword(specification);

	for (size_t i = table->symbols.count; i-- > 0;) {
		const struct symbol *symbol = &table->symbols.items[i];
		struct site site = { .address = symbol->start, .is_entry = true };

		if (symbol->kind != SYMBOL_FUNCTION || !name_has_keyword(symbol->name, keyword))
			continue;
		if ((is_function_fragment(symbol->name) || ends_with(symbol->name, "@plt")) &&
		    strcmp(symbol->name, specification->function) != 0)
			continue;
		if (search->sites.count && vec_last(&search->sites)->address == symbol->start)
			continue;
		TRY(function_is_meant(specification, symbol->name, &search->strings,
				      &site.function));
		if (site.function)
			TRY(vec_push(&search->sites, site));
	}
	return NULL;
}

static struct error *no_function(struct site_search *search)
{
	const struct specification *specification = search->specification;
	struct suggestion suggestion = { .typed = slice_of(specification->function) };
	struct symbol_table *table = search->image->symbols;

	vec_for_each(symbol, &table->symbols) {
		const char *name;

		if (symbol->kind != SYMBOL_FUNCTION)
			continue;
		TRY(symbol_table_readable_name(table, symbol, &name));
		if (strcmp(name, specification->function) != 0)
			suggestion_offer(&suggestion, name);
	}
	return error_failed("%s has no function '%s%s'%s%s%s%s", search->image->name,
			    specification->function, specification->parameters ?: "",
			    specification->file ? " in " : "", specification->file ?: "",
			    search->skips_inlines ? " that is not inlined" : "",
			    suggestion_text(&suggestion)[0] ? suggestion_text(&suggestion) :
							      "; `kymo probe -F` lists them");
}

static struct error *apply_offset(struct site_search *search)
{
	uint64_t offset = search->specification->offset;

	vec_for_each(site, &search->sites) {
		const struct symbol *symbol =
			symbol_table_at(search->image->symbols, site->address);

		if (symbol && offset >= symbol->start + symbol->size - site->address)
			return error_failed("+%" PRIu64 " is past the end of %s, which has %" PRIu64
					    " bytes",
					    offset, site->function,
					    symbol->start + symbol->size - site->address);
		site->address += offset;
		site->is_entry = false;
	}
	return NULL;
}

/* By address; at one address, what DWARF knows comes first, and a function before a copy in it. */
static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left;
	const struct site *b = right;
	int order = COMPARE(a->address, b->address);

	order = order ?: COMPARE(!a->unit, !b->unit);
	return order ?: COMPARE((uintptr_t)a->scope.addr, (uintptr_t)b->scope.addr);
}

/* Under a wildcard, different functions that start at one address each keep their probe. */
static void drop_duplicates(struct site_search *search)
{
	size_t count = 0;

	vec_sort(&search->sites, compare_sites);
	vec_for_each(site, &search->sites) {
		const struct site *last = count ? &search->sites.items[count - 1] : NULL;

		if (!last || last->address != site->address ||
		    (site->unit && site->scope.addr != site->frame.addr &&
		     strcmp(last->function, site->function) != 0))
			search->sites.items[count++] = *site;
	}
	search->sites.count = count;
}

struct error *site_search_run(struct site_search *search)
{
	const struct specification *specification = search->specification;

	if (specification->file || specification->line || specification->pattern ||
	    search->needs_dwarf)
		return image_lacks_dwarf(search->image, "lines and variables");
	TRY(find_symbols(search));
	if (!search->sites.count)
		return no_function(search);
	drop_duplicates(search);
	return specification->offset ? apply_offset(search) : NULL;
}
