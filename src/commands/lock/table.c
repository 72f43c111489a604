#include "commands/lock/table.h"

#include "base/cleanup.h"
#include "text/escape.h"
#include "text/span_text.h"

#include <inttypes.h>

const char *const lock_figure_names[LOCK_FIGURES] = { "contended", "wait_total", "wait_max",
						      "wait_min", "avg_wait" };

static const struct {
	const char *key, *title;
} scopes[LOCK_SCOPES] = {
	[SCOPE_USER] = { "user", "Locks of programs" },
	[SCOPE_KERNEL] = { "kernel", "Locks of the kernel" },
	[SCOPE_IDLE] = { "idle", "Idle waits" },
};

static const struct table_column figure_columns[LOCK_FIGURES] = {
	[CONTENDED] = { "contended", "contended", COLUMN_NUMBER },
	[WAIT_TOTAL] = { "total wait", "total_ns", COLUMN_NUMBER },
	[WAIT_MAX] = { "max wait", "max_ns", COLUMN_NUMBER },
	[WAIT_MIN] = { "min wait", "min_ns", COLUMN_NUMBER },
	[AVG_WAIT] = { "avg wait", "avg_ns", COLUMN_NUMBER },
};

/* `scope` says which columns are worth showing as text. */
static struct error *add_columns(const struct lock_rows *rows,
				 const struct lock_layout_options *options, enum lock_scope scope,
				 struct table *table)
{
	bool by_thread = rows->query->grouping == BY_THREAD;
	bool has_unfinished = false;

	vec_for_each(row, &rows->rows)
		has_unfinished |= row->unfinished && lock_row_scope(row) == scope;

	const struct table_column columns[] = {
		{ "unfinished", "unfinished", COLUMN_NUMBER, .is_hidden = !has_unfinished },
		{ "scope", "scope", COLUMN_TEXT, .is_hidden = true },
		{ "type", "type", COLUMN_VERBATIM, .is_hidden = by_thread },
		{ "locks", "locks", COLUMN_NUMBER, .is_hidden = true },
		{ "address", "address", COLUMN_VERBATIM,
		  .is_hidden = rows->query->grouping != BY_LOCK },
		{ "lock", "lock", COLUMN_TEXT },
		{ "caller", "caller", COLUMN_TEXT },
		{ scope == SCOPE_IDLE ? "woken by" : "released by", "released_by", COLUMN_TEXT,
		  .is_hidden = scope == SCOPE_KERNEL },
	};

	for (enum lock_figure figure = 0; figure < LOCK_FIGURES; figure++) {
		struct table_column column = figure_columns[figure];

		column.is_hidden = !(options->figures & BIT(figure));
		TRY(table_add_column(table, column));
	}
	if (by_thread) {
		TRY(table_add_column(table, (struct table_column){ "tid", "tid", COLUMN_NUMBER }));
		TRY(table_add_column(table, (struct table_column){ "comm", "comm", COLUMN_TEXT }));
	}
	return table_add_columns(table, columns, ARRAY_SIZE(columns));
}

/* `name` is the leader's. Unless that has nearly all of the row's time, people see its share. */
static struct error *add_leader(struct table *table, const struct lock_row *row,
				const struct lock_shares *shares, const char *name)
{
	double percent = percent_of(shares->leader_time, row->times.sum);

	if (!shares->count)
		return table_add_text(table, "-", "");
	TRY_ALLOC(name);
	return table_add_text(table,
			      percent < 99.5 && row->times.sum ?
				      table_keep(table, "%s (%.0f%%)", name, percent) :
				      name,
			      name);
}

static struct error *add_cells(const struct lock_rows *rows, const struct lock_row *row,
			       struct table *table)
{
	const struct lock_waiter *waiter = row->longest.waiter;
	const struct lock_identity *lock = &rows->waits->locks.items[row->locks.leader];
	const char *address = table_keep(table, "0x%" PRIx64, lock->address);
	const char *scope = scopes[lock_row_scope(row)].key;
	const char *type = rows->query->grouping == BY_THREAD ? "" : waiter->type->name;

	TRY(table_add_number(table, row->times.count));
	for (enum lock_figure figure = WAIT_TOTAL; figure < LOCK_FIGURES; figure++)
		TRY(table_add_time(table, lock_row_figure(row, figure)));
	if (rows->query->grouping == BY_THREAD) {
		TRY(table_add_number(table, waiter->tid));
		TRY(table_add_text(table, waiter->comm, waiter->comm));
	}
	TRY(table_add_number(table, row->unfinished));
	TRY(table_add_text(table, scope, scope));
	TRY(table_add_text(table, type, type));
	TRY(table_add_number(table, row->locks.count));
	TRY(table_add_text(table, address, address));
	if (rows->query->grouping == BY_LOCK && !lock->name)
		TRY(table_add_text(table, "-", address));
	else
		TRY(add_leader(table, row, &row->locks, lock->name ?: address));
	TRY(add_leader(table, row, &row->callers, (const char *)(uintptr_t)row->callers.leader));
	return add_leader(table, row, &row->releasers,
			  (const char *)(uintptr_t)row->releasers.leader);
}

struct row_range {
	const struct lock_row *first;
	size_t count;
};

static struct row_range shown_rows(const struct lock_rows *rows,
				   const struct lock_layout_options *options, enum lock_scope scope)
{
	struct row_range range = { 0 };

	vec_for_each(row, &rows->rows) {
		if (lock_row_scope(row) == scope && !range.count++)
			range.first = row;
	}
	range.count = MIN(range.count, options->entries ?: SIZE_MAX);
	return range;
}

static void site_calls_deinit(site_calls *calls)
{
	vec_deinit(calls);
}

/* As in folded stacks: outermost first, with semicolons between. */
static struct error *add_stack(const struct lock_rows *rows, uint32_t site, struct table *table)
{
	AUTO(site_calls_deinit) site_calls calls = { 0 };
	AUTO(buffer_deinit) struct buffer text = { 0 };

	if (site != NO_ID)
		TRY(lock_sites_calls(&rows->waits->sites, site, false, &calls));
	for (size_t i = calls.count; i--;)
		buffer_printf(&text, "%s%s", calls.items[i], i ? ";" : "");

	const char *kept = table_keep(table, "%s", buffer_text(&text));

	return table_add_text(table, kept, kept);
}

struct error *lock_table_fill(const struct lock_rows *rows,
			      const struct lock_layout_options *options, struct table *table)
{
	TRY(add_columns(rows, options, SCOPE_USER, table));
	if (options->with_stacks) {
		TRY(table_add_column(table, (struct table_column){ "", "stack" }));
		TRY(table_add_column(table, (struct table_column){ "", "releaser_stack" }));
	}
	for (enum lock_scope scope = 0; scope < LOCK_SCOPES; scope++) {
		struct row_range range = shown_rows(rows, options, scope);

		for (size_t i = 0; i < range.count; i++) {
			const struct lock_row *row = &range.first[i];

			TRY(add_cells(rows, row, table));
			if (!options->with_stacks)
				continue;
			TRY(add_stack(rows, row->longest.waiter->site, table));
			TRY(add_stack(rows, row->longest.releaser, table));
		}
	}
	return NULL;
}

static struct error *write_stack(const struct lock_rows *rows, const char *title, uint32_t site,
				 struct output *output)
{
	AUTO(site_calls_deinit) site_calls calls = { 0 };

	if (site == NO_ID)
		return NULL;
	TRY(lock_sites_calls(&rows->waits->sites, site, true, &calls));
	vec_for_each(call, &calls) {
		buffer_printf(&output->text, "%18s  ", call == calls.items ? title : "");
		put_plain(&output->text, *call);
		buffer_puts(&output->text, "\n");
	}
	return NULL;
}

static struct error *write_scope(const struct lock_rows *rows,
				 const struct lock_layout_options *options, enum lock_scope scope,
				 struct row_range range, struct output *output)
{
	AUTO(table_deinit) struct table table = { 0 };

	TRY(add_columns(rows, options, scope, &table));
	for (size_t i = 0; i < range.count; i++)
		TRY(add_cells(rows, &range.first[i], &table));
	table_fit(&table, output);
	buffer_printf(&output->text, "%s\n", scopes[scope].title);
	table_write_header(&table, NULL, output);
	for (size_t i = 0; i < range.count; i++) {
		const struct lock_wait *longest = &range.first[i].longest;

		table_write_row(&table, i, NULL, output);
		if (options->with_stacks) {
			TRY(write_stack(rows, "longest wait:", longest->waiter->site, output));
			TRY(write_stack(rows, "ended by:", longest->releaser, output));
		}
		TRY(output_flush_if_full(output));
	}
	return NULL;
}

struct error *lock_text_write(const struct lock_rows *rows,
			      const struct lock_layout_options *options, struct output *output)
{
	for (enum lock_scope scope = 0; scope < LOCK_SCOPES; scope++) {
		struct row_range range = shown_rows(rows, options, scope);

		if (!range.count)
			continue;
		if (range.first != rows->rows.items)
			buffer_puts(&output->text, "\n");
		TRY(write_scope(rows, options, scope, range, output));
	}
	return NULL;
}
