#include "probe/statements.h"

#include "base/file.h"
#include "probe/names.h"

struct row {
	uint64_t address;
	const char *file;
	int line;
	int column;
	bool begins_statement;
	bool ends_prologue;
	bool ends_sequence;
};

static struct row read_row(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Line *line = dwarf_onesrcline(lines, index);
	struct row row = { .file = dwarf_linesrc(line, NULL, NULL) };

	dwarf_lineaddr(line, &row.address);
	dwarf_lineno(line, &row.line);
	dwarf_linecol(line, &row.column);
	dwarf_linebeginstatement(line, &row.begins_statement);
	dwarf_lineprologueend(line, &row.ends_prologue);
	dwarf_lineendsequence(line, &row.ends_sequence);
	return row;
}

uint64_t entry_address(Dwarf_Die *scope)
{
	Dwarf_Addr start;
	Dwarf_Addr base;
	Dwarf_Addr end;

	return dwarf_entrypc(scope, &start) == 0 ||
			       dwarf_ranges(scope, 0, &base, &start, &end) > 0 ?
		       start :
		       0;
}

/* One address can begin statements of several inlined functions. A line is in the nearest above. */
static Dwarf_Die scope_of_line(struct call_chain *chain, const struct statement *statement)
{
	uint64_t nearest = 0;
	size_t best = 0;

	for (size_t i = 0; i < chain->count; i++) {
		uint64_t line = die_number(&chain->calls[i], DW_AT_decl_line);

		if (line >= nearest && line <= statement->line &&
		    file_matches(statement->file, dwarf_unit_file(statement->unit, &chain->calls[i],
								  DW_AT_decl_file))) {
			nearest = line;
			best = i;
		}
	}
	return chain->calls[best];
}

/* A call whose first instructions were scheduled later has an entry that is outside its ranges. */
static void add_entered_calls(Dwarf_Die *parent, uint64_t address, unsigned depth,
			      struct call_chain *chain)
{
	Dwarf_Die child;

	for_each_child(&child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine && chain->count < MAX_NESTING &&
		    entry_address(&child) == address)
			chain->calls[chain->count++] = child;
		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    depth < MAX_NESTING)
			add_entered_calls(&child, address, depth + 1, chain);
	}
}

static struct error *add_statement(struct statement statement, statement_list *statements)
{
	struct call_chain chain;

	TRY(dwarf_unit_calls_at(statement.unit, statement.address, &chain));
	if (!chain.count)
		return NULL;
	statement.frame = chain.calls[0];
	add_entered_calls(&statement.frame, statement.address, 0, &chain);
	statement.scope = scope_of_line(&chain, &statement);
	return vec_push(statements, statement);
}

static bool is_in_span(struct line_span span, const char *file, unsigned line)
{
	return line && line >= span.first && line <= span.last && file &&
	       file_matches(span.file, file);
}

/* A line that only calls an inlined function may have no row of its own. */
static struct error *add_calls(struct statement around, Dwarf_Die *parent, struct line_span span,
			       unsigned depth, statement_list *statements)
{
	Dwarf_Die child;

	for_each_child(&child, parent) {
		struct statement call = around;
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine) {
			call.address = entry_address(&child);
			call.file = dwarf_unit_file(call.unit, &child, DW_AT_call_file);
			call.line = (unsigned)die_number(&child, DW_AT_call_line);
			if (call.address && is_in_span(span, call.file, call.line))
				TRY(vec_push(statements, call));
			call.scope = child;
		}
		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    depth < MAX_NESTING)
			TRY(add_calls(call, &child, span, depth + 1, statements));
	}
	return NULL;
}

#define COLUMN_OF_CALL UINT_MAX /* so that any row is preferred */

static int compare_lines(const struct statement *a, const struct statement *b)
{
	return COMPARE((uintptr_t)a->scope.addr, (uintptr_t)b->scope.addr) ?:
		       COMPARE(a->line, b->line);
}

static int compare_statements(const void *left, const void *right)
{
	const struct statement *a = left;
	const struct statement *b = right;

	return compare_lines(a, b)		     ?:
		       COMPARE(a->column, b->column) ?:
						       COMPARE(a->address, b->address);
}

/* Only optimised code has copies of a statement, and has them out of order. */
static struct error *keep_first(statement_list *found, bool is_optimised,
				statement_list *statements)
{
	const struct statement *first = NULL;

	vec_for_each(statement, found) {
		if (!is_optimised && statement->column != COLUMN_OF_CALL)
			statement->column = 0;
	}
	vec_sort(found, compare_statements);
	vec_for_each(statement, found) {
		if (!first || compare_lines(first, statement))
			first = statement;
		if (statement == first || (is_optimised && statement->column == first->column &&
					   first->column && first->column != COLUMN_OF_CALL))
			TRY(vec_push(statements, *statement));
	}
	return NULL;
}

static bool has_file(struct dwarf_unit *unit, const char *file)
{
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(&unit->lines, &files, &count) != 0)
		return false;
	while (count-- > 0) {
		if (file_matches(file, dwarf_filesrc(files, count, NULL, NULL)))
			return true;
	}
	return false;
}

struct error *statements_find(struct dwarf_unit *unit, struct line_span span,
			      statement_list *statements)
{
	AUTO_FREE statement_list found = { 0 };
	struct row previous = { 0 };
	bool is_optimised = false;
	Dwarf_Lines *lines;
	size_t count;

	if (!has_file(unit, span.file) || dwarf_getsrclines(&unit->lines, &lines, &count) != 0)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		struct row row = read_row(lines, i);
		bool repeats = row.line == previous.line && row.column == previous.column &&
			       row.file == previous.file && !previous.ends_sequence;

		is_optimised |= !row.begins_statement;
		if (!row.begins_statement && !row.ends_sequence)
			continue;
		previous = row;
		if (!repeats && !row.ends_sequence &&
		    is_in_span(span, row.file, (unsigned)row.line))
			TRY(add_statement((struct statement){ row.address, row.file,
							      (unsigned)row.line,
							      (unsigned)row.column, unit },
					  &found));
	}
	TRY(dwarf_unit_index(unit));
	vec_for_each(function, &unit->functions) {
		struct statement around = { .column = COLUMN_OF_CALL,
					    .unit = unit,
					    .scope = *function,
					    .frame = *function };

		if (entry_address(function))
			TRY(add_calls(around, function, span, 0, &found));
	}
	return keep_first(&found, is_optimised, statements);
}

uint64_t prologue_end(struct dwarf_unit *unit, Dwarf_Die *function, uint64_t entry)
{
	uint64_t second = 0;
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(&unit->lines, &lines, &count) != 0)
		return entry;
	for (size_t i = 0; i < count; i++) {
		struct row row = read_row(lines, i);

		if (row.address < entry || row.ends_sequence)
			continue;
		if (dwarf_haspc(function, row.address) <= 0)
			break;
		if (row.ends_prologue)
			return row.address;
		if (!second && row.address > entry)
			second = row.address;
	}
	return second ?: entry; /* GCC does not mark the end, but starts a row there */
}

struct error *source_read(struct dwarf_unit *unit, const char *file, const char *directory,
			  struct buffer *text)
{
	const char *built_in = die_string(&unit->lines, DW_AT_comp_dir);
	struct path path;

	/* Below the directory, try ever shorter ends of the path. */
	for (const char *end = file; directory && end; end = strchr(end + 1, '/')) {
		if (access(path_format(&path, "%s/%s", directory, end), R_OK) == 0)
			return file_read(path.text, text);
		if (!end[0])
			break;
	}
	if (file[0] != '/' && built_in &&
	    access(path_format(&path, "%s/%s", built_in, file), R_OK) == 0)
		return file_read(path.text, text);
	if (access(file, R_OK) != 0)
		return error_failed("the source file %s is not there; name its tree with --source",
				    file);
	return file_read(file, text);
}
