#include "commands/processes/table.h"

#include "base/cleanup.h"
#include "text/span_text.h"

#include <math.h>

#define LONGEST_WHOLE_COMMAND 60
#define LONGEST_ABRIDGED_COMMAND 200
#define DEEPEST_INDENT 32
/* Of the critical path. The steps below it are added up in one row. */
#define LEAST_PERCENT 0.5

/* Up to the next space outside quotes. */
static struct slice next_word(const char **rest)
{
	const char *start = *rest;
	const char *end = start;

	for (bool is_quoted = false; *end && (is_quoted || *end != ' '); end++) {
		if (*end == '\\' && !is_quoted && end[1])
			end++;
		else
			is_quoted ^= *end == '\'';
	}
	*rest = end + (*end == ' ');
	return (struct slice){ start, (size_t)(end - start) };
}

static bool has_word(const char *text, struct slice word)
{
	while (*text) {
		if (slice_is(next_word(&text), word))
			return true;
	}
	return false;
}

/* Of a compiler's many arguments, this accepts the names of the user's own files. */
static bool is_telling(struct slice word, bool follows_option)
{
	static const char *const dull_starts[] = { "-", "/usr/", "/lib", "/tmp/cc" };

	slice_eat(&word, "'");
	for (size_t i = 0; i < ARRAY_SIZE(dull_starts); i++) {
		if (slice_eat(&word, dull_starts[i]))
			return false;
	}
	return !follows_option || (word.size && memchr(word.data + 1, '.', word.size - 1));
}

static void put_abridged(struct buffer *out, const char *arguments)
{
	struct slice program = next_word(&arguments);
	const char *slash =
		program.data[0] == '\'' ? NULL : memrchr(program.data, '/', program.size);
	bool is_long = strlen(arguments) > LONGEST_WHOLE_COMMAND;
	bool follows_option = false;
	bool is_abridged = false;

	program = slice_from(program, slash ? (size_t)(slash + 1 - program.data) : 0);
	buffer_put(out, program.data, program.size);
	while (*arguments) {
		struct slice word = next_word(&arguments);

		if (!is_long ||
		    (out->size < LONGEST_ABRIDGED_COMMAND && is_telling(word, follows_option) &&
		     !has_word(buffer_text(out), word)))
			buffer_printf(out, " %.*s", SLICE_ARGS(word));
		else
			is_abridged = true;
		follows_option = word.data[0] == '-';
	}
	if (is_abridged)
		buffer_puts(out, " ...");
}

static struct error *add_command(const struct process *process, const struct process_layout *layout,
				 uint32_t depth, struct table *table)
{
	AUTO(buffer_deinit) struct buffer shown = { 0 };

	buffer_printf(&shown, "%*s", 2 * (int)MIN(depth, DEEPEST_INDENT), "");
	if (!process->arguments)
		buffer_printf(&shown, "[%s]", process->comm);
	else if (layout->has_whole_arguments)
		buffer_puts(&shown, process->arguments);
	else
		put_abridged(&shown, process->arguments);
	return table_add_text(table, table_keep(table, "%s", buffer_text(&shown)),
			      process->arguments ?: "");
}

static struct error *add_time_if(struct table *table, bool is_known, uint64_t time)
{
	return is_known ? table_add_time(table, time) : table_add_real(table, NAN, 0);
}

static struct error *add_row(const struct process_tree *tree, const struct process *process,
			     const struct process_layout *layout, struct table *table)
{
	TRY(table_add_time(table, process->start - MIN(process->start, tree->first_time)));
	TRY(table_add_time(table, process->end - process->start));
	TRY(add_time_if(table, tree->cpu_times, process->cpu_time));
	TRY(add_time_if(table, process->is_critical, process->critical_time));
	TRY(table_add_number(table, process->pid));
	TRY(process->parent == NO_ID ?
		    table_add_real(table, NAN, 0) :
		    table_add_number(table, tree->processes.items[process->parent].pid));
	TRY(table_add_number(table, process->depth));
	TRY(table_add_number(table, process->has_exited));
	TRY(table_add_text(table, process->comm, process->comm));
	return add_command(process, layout, process->depth, table);
}

struct error *process_table_fill(const struct process_tree *tree,
				 const struct process_layout *layout, struct table *table)
{
	const struct table_column columns[] = {
		{ "Start", "start_ns", COLUMN_NUMBER },
		{ "Wall", "wall_ns", COLUMN_NUMBER },
		{ "CPU", "cpu_ns", COLUMN_NUMBER },
		{ "Critical", "critical_ns", COLUMN_NUMBER, .is_hidden = !layout->critical_root },
		{ "PID", "pid", COLUMN_NUMBER },
		{ "", "ppid", COLUMN_NUMBER, .is_hidden = true },
		{ "", "depth", COLUMN_NUMBER, .is_hidden = true },
		{ "", "exited", COLUMN_NUMBER, .is_hidden = true },
		{ "", "comm", COLUMN_TEXT, .is_hidden = true },
		{ "Command", "arguments", COLUMN_VERBATIM },
	};
	AUTO_FREE u32_vec pending = { 0 }; /* the next is the last */

	TRY(table_add_columns(table, columns, ARRAY_SIZE(columns)));
	for (uint32_t i = (uint32_t)tree->processes.count; i--;) {
		if (tree->processes.items[i].parent == NO_ID)
			TRY(vec_push(&pending, i));
	}
	while (pending.count) {
		const struct process *process =
			&tree->processes.items[pending.items[--pending.count]];

		if (process->is_accepted &&
		    process->end - process->start >= layout->least_wall_time)
			TRY(add_row(tree, process, layout, table));
		for (size_t i = process->children.count; i--;)
			TRY(vec_push(&pending, process->children.items[i]));
	}
	return NULL;
}

struct error *critical_path_write(const struct process_tree *tree,
				  const struct process_layout *layout, struct output *output)
{
	static const struct table_column columns[] = {
		{ "Share", "share", COLUMN_PERCENT },	     { "Time", "time_ns", COLUMN_NUMBER },
		{ "Start", "start_ns", COLUMN_NUMBER },	     { "PID", "pid", COLUMN_NUMBER },
		{ "Command", "arguments", COLUMN_VERBATIM },
	};
	uint64_t whole = layout->critical_root->end - layout->critical_root->start;
	AUTO(table_deinit) struct table table = { 0 };
	uint64_t rest_time = 0;
	size_t rest = 0;

	TRY(table_add_columns(&table, columns, ARRAY_SIZE(columns)));
	vec_for_each(process, &tree->processes) {
		if (!process->is_critical)
			continue;
		if (percent_of(process->critical_time, whole) < LEAST_PERCENT) {
			rest_time += process->critical_time;
			rest++;
			continue;
		}
		TRY(table_add_percent(&table, process->critical_time, whole));
		TRY(table_add_time(&table, process->critical_time));
		TRY(table_add_time(&table, process->start - MIN(process->start, tree->first_time)));
		TRY(table_add_number(&table, process->pid));
		TRY(add_command(process, layout, 0, &table));
	}
	if (rest) {
		TRY(table_add_percent(&table, rest_time, whole));
		TRY(table_add_time(&table, rest_time));
		TRY(table_add_real(&table, NAN, 0));
		TRY(table_add_real(&table, NAN, 0));
		TRY(table_add_text(
			&table,
			table_keep(&table, "(%zu shorter step%s)", rest, rest == 1 ? "" : "s"),
			""));
	}

	const char *time = table_keep_time(&table, (double)whole);

	TRY_ALLOC(time);
	buffer_printf(&output->text, "\nCritical path: %s\n", time);
	return table_write(&table, FORMAT_TEXT, output);
}
