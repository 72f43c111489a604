#include "cli/symbol_options.h"
#include "cli/terminal.h"
#include "commands/commands.h"
#include "symbols/lookup.h"
#include "text/table.h"

#include <inttypes.h>

struct settings {
	struct lookup lookup;
	const char *path;
	bool variables_only;
	bool functions_only;
	enum output_format format;
	struct table table;
};

static void settings_deinit(struct settings *settings)
{
	table_deinit(&settings->table);
	lookup_close(&settings->lookup);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ 'x', "exec", "FILE", set_text, AT(path),
	  "a program or library (default: the running kernel)" },
	{ 0, "variables", NULL, set_true, AT(variables_only), "only variables" },
	{ 0, "functions", NULL, set_true, AT(functions_only), "only functions" },
	{ 0, "format", "FORMAT", set_format, AT(format), "text, csv or json" },
	{ 0 },
};

static const struct table_column columns[] = {
	{ "Address", "address" }, { "Size", "size", COLUMN_NUMBER },
	{ "Kind", "kind" },	  { "Binary", "binary" },
	{ "Symbol", "symbol" },
};

static struct error *add_cell(struct table *table, const char *text)
{
	return table_add_text(table, text, text);
}

static struct error *add_row(struct settings *settings, const struct symbol_match *match,
			     uint64_t offset)
{
	struct table *table = &settings->table;
	bool is_variable = match->kind == SYMBOL_VARIABLE;

	if (is_variable ? settings->functions_only : settings->variables_only)
		return NULL;
	TRY(add_cell(table, table_keep(table, "0x%016" PRIx64,
				       match->start + offset + settings->lookup.shift)));
	TRY(table_add_number(table, match->size));
	TRY(add_cell(table, is_variable ? "variable" : "function"));
	TRY(add_cell(table, match->module ? table_keep(table, "[%s]", match->module) :
					    settings->lookup.binary->name));
	return add_cell(table, offset ? table_keep(table, "%s+%#" PRIx64, match->name, offset) :
					match->name);
}

/* Without its "0x", a word is an address only if it is no name. */
static struct error *add_matches(struct settings *settings, const char *word)
{
	struct lookup *lookup = &settings->lookup;
	AUTO_FREE symbol_matches matches = { 0 };
	struct symbol_match match;
	uint64_t address;

	TRY(lookup_by_name(lookup, word, &matches));
	if (!matches.count && strpbrk(word, "*?["))
		TRY(binary_match_symbols(lookup->binary, word, &matches));
	vec_for_each(found, &matches)
		TRY(add_row(settings, found, 0));
	if (matches.count || !parse_hex(slice_of(word), &address))
		return NULL;
	address -= lookup->shift;
	TRY(binary_symbol_at(lookup->binary, address, &match));
	return match.name ? add_row(settings, &match, address - match.start) : NULL;
}

static struct error *no_match(struct settings *settings, const char *word)
{
	bool lacks_variables = false;

	if (!settings->path && !settings->functions_only)
		TRY(lookup_lacks_variables(&settings->lookup, &lacks_variables));
	return error_failed("%s has no %s that matches '%s'%s", settings->path ?: "the kernel",
			    settings->variables_only ? "variable" :
			    settings->functions_only ? "function" :
						       "symbol",
			    word, lacks_variables ? ": " NO_KERNEL_VARIABLES : "");
}

static struct error *run(const struct command *command, char **argv, int *status)
{
	AUTO(settings_deinit) struct settings settings = { 0 };
	struct results results;
	struct path store;
	AUTO_FREE text_list words = { 0 };

	(void)status;
	TRY(options_parse_mixed(command, argv, &settings, &words));
	if (!words.count)
		return error_usage(
			"symbols needs a name, a pattern such as 'sched_*', or an address");
	TRY(search_paths_complete(&settings.lookup.search, &store));
	TRY(lookup_open(&settings.lookup, settings.path));
	TRY(table_add_columns(&settings.table, columns, ARRAY_SIZE(columns)));
	vec_for_each(word, &words) {
		size_t before = table_row_count(&settings.table);

		TRY(add_matches(&settings, *word));
		if (table_row_count(&settings.table) == before)
			return no_match(&settings, *word);
	}
	results_to_stdout(&results, true);
	return results_close(&results,
			     table_write(&settings.table, settings.format, &results.output));
}

const struct command symbols_command = {
	.name = "symbols",
	.summary = "Look up functions and variables by name or address, in a binary or the kernel",
	.usage = "[OPTIONS] PATTERN|ADDRESS...",
	.details = "A file's addresses are those that it was linked at, as nm shows them. The\n"
		   "kernel's are those that it runs at.\n",
	.examples = "  kymo symbols --variables 'jiffies*'\n"
		    "  kymo symbols -x ./server 0x4a2c0 'http::*'\n",
	.groups = { { options, 0 }, { symbol_option_specs, AT(lookup.search) } },
	.run = run,
};
