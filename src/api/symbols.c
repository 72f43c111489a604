#include <kymo/symbols.h>

#include "api/boundary.h"
#include "symbols/lookup.h"

struct kymo_symbols {
	struct lookup lookup;
	symbol_matches matches;
	struct kymo_symbol result;
	struct arena strings;
};

void kymo_symbols_close(struct kymo_symbols *symbols)
{
	if (!symbols)
		return;
	lookup_close(&symbols->lookup);
	vec_deinit(&symbols->matches);
	arena_deinit(&symbols->strings);
	free(symbols);
}

static void close_symbols(struct kymo_symbols **symbols)
{
	kymo_symbols_close(*symbols);
}

/* Without a `path`, the kernel's. */
static struct error *open_symbols(const char *path, const struct kymo_symbols_options *given,
				  struct kymo_symbols **symbols)
{
	AUTO(close_symbols) struct kymo_symbols *opened = calloc(1, sizeof(*opened));
	struct kymo_symbols_options options = { 0 };

	*symbols = NULL;
	TRY_ALLOC(opened);
	TRY(OPTIONS_IMPORT(&options, given, vmlinux));
	opened->lookup.search = (struct search_paths){ .root = options.root,
						       .kallsyms = options.kallsyms,
						       .vmlinux = options.vmlinux };
	TRY(search_paths_import(&opened->lookup.search, &opened->strings));
	TRY(lookup_open(&opened->lookup, path));
	*symbols = TAKE(opened);
	return NULL;
}

struct kymo_error *kymo_symbols_open_file(const char *path,
					  const struct kymo_symbols_options *options,
					  struct kymo_symbols **symbols)
{
	return error_publish(open_symbols(path ?: "", options, symbols));
}

struct kymo_error *kymo_symbols_open_kernel(const struct kymo_symbols_options *options,
					    struct kymo_symbols **symbols)
{
	return error_publish(open_symbols(NULL, options, symbols));
}

static const struct kymo_symbol *publish(struct kymo_symbols *symbols,
					 const struct symbol_match *match)
{
	symbols->result = (struct kymo_symbol){
		.name = match->name,
		.module = match->module,
		.address = match->start + symbols->lookup.shift,
		.size = match->size,
		.kind = match->kind == SYMBOL_VARIABLE ? KYMO_VARIABLE : KYMO_FUNCTION,
	};
	return &symbols->result;
}

struct kymo_error *kymo_symbols_by_name(struct kymo_symbols *symbols, const char *name,
					size_t index, const struct kymo_symbol **symbol)
{
	symbol_matches *matches = &symbols->matches;

	matches->count = 0;

	struct error *error = lookup_by_name(&symbols->lookup, name, matches);

	*symbol =
		!error && index < matches->count ? publish(symbols, &matches->items[index]) : NULL;
	return error_publish(error);
}

struct kymo_error *kymo_symbols_by_address(struct kymo_symbols *symbols, uint64_t address,
					   const struct kymo_symbol **symbol)
{
	const struct lookup *lookup = &symbols->lookup;
	struct symbol_match match;
	struct error *error = binary_symbol_at(lookup->binary, address - lookup->shift, &match);

	*symbol = !error && match.name ? publish(symbols, &match) : NULL;
	return error_publish(error);
}
