#include "base/file.h"
#include "commands/c2c/cells.h"

#include <inttypes.h>

/* What the report's row keys leave out is zero. */
struct row_identity {
	uint32_t offset;
	uint32_t pid;
	uint32_t tid;
	uint32_t depth;
	struct frame frames[1 + MOST_CALLERS];
};

struct row {
	const struct row_identity *identity;
	struct group group;
};

struct rows {
	struct interner identities;
	VEC(struct row) list;
};

static void rows_deinit(struct rows *rows)
{
	vec_for_each(row, &rows->list)
		group_deinit(&row->group);
	vec_deinit(&rows->list);
	interner_deinit(&rows->identities);
}

static struct error *add_access(struct rows *rows, const struct c2c_report *report,
				const struct line_access *access)
{
	const struct accessor *who = access->accessor;
	struct row_identity identity = {
		.offset = access->offset,
		.pid = report->row_keys & BY_PID ? who->pid : 0,
		.tid = report->row_keys & BY_TID ? who->tid : 0,
		.depth = report->row_keys & BY_CODE ? who->depth : 0,
	};
	uint32_t id;

	for (uint32_t i = 0; i < identity.depth; i++)
		identity.frames[i] = *frame_table_get(access->frames, who->frames[i]);
	if (report->row_keys & BY_BINARY)
		identity.frames[0].binary = frame_table_get(access->frames, who->frames[0])->binary;
	TRY(intern(&rows->identities, &identity, sizeof(identity), &id));
	TRY(vec_extend_to(&rows->list, (size_t)id + 1));
	rows->list.items[id].identity = interner_data(&rows->identities, id);
	return group_add(&rows->list.items[id].group, report, access);
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	const struct row_identity *x = a->identity, *y = b->identity;
	int order = COMPARE(x->offset, y->offset);

	order = order ?: COMPARE(b->group.contended, a->group.contended);
	order = order ?: COMPARE(b->group.counts.of[ACCESS_ANY], a->group.counts.of[ACCESS_ANY]);
	order = order ?: COMPARE(x->pid, y->pid);
	order = order ?: COMPARE(x->tid, y->tid);
	for (size_t i = 0; !order && i < ARRAY_SIZE(x->frames); i++)
		order = COMPARE(x->frames[i].offset, y->frames[i].offset) ?:
				strcmp(frame_binary_path(&x->frames[i]),
				       frame_binary_path(&y->frames[i]));
	return order;
}

static struct error *add_code(struct table *table, const struct c2c_report *report,
			      const struct row_identity *identity)
{
	AUTO(frame_description_deinit) struct frame_description code = { 0 };
	AUTO(buffer_deinit) struct buffer text = { 0 };

	if (identity->depth) {
		TRY(frame_describe(identity->frames,
				   report->hides_source ? DETAIL_SYMBOL : DETAIL_LINES, &code));
		if (code.symbol.name)
			buffer_printf(&text, "%s+0x%" PRIx64, symbol_label(&code.symbol),
				      code.symbol_offset);
		else
			buffer_printf(&text, "0x%" PRIx64, identity->frames[0].offset);
	}
	TRY(cells_add_buffer(table, &text));
	if (code.locations.count && code.locations.items->file)
		buffer_printf(&text, "%s:%u", path_base_name(code.locations.items->file),
			      code.locations.items->line);
	TRY(cells_add_buffer(table, &text));
	if (report->row_keys & (BY_CODE | BY_BINARY))
		buffer_puts(&text, frame_binary_name(identity->frames));
	TRY(cells_add_buffer(table, &text));
	for (uint32_t i = 1; i < identity->depth; i++) {
		TRY(frame_describe(&identity->frames[i], DETAIL_SYMBOL, &code));
		buffer_printf(&text, "%s%s", i > 1 ? " < " : "",
			      symbol_label(&code.symbol) ?: UNKNOWN_NAME);
	}
	return cells_add_buffer(table, &text);
}

struct error *c2c_table_add_access_columns(const struct c2c_report *report, struct table *table)
{
	bool has_code = report->row_keys & BY_CODE;
	const struct table_column place[] = {
		{ "Offset", "offset", COLUMN_NUMBERED },
		{ "Variable", "variable", COLUMN_TEXT },
	};
	const struct table_column code[] = {
		{ "Function", "function", COLUMN_TEXT, .is_hidden = !has_code },
		{ "Source", "source", COLUMN_TEXT, .is_hidden = !has_code || report->hides_source },
		{ "Binary", "binary", COLUMN_TEXT, .is_hidden = !(report->row_keys & BY_BINARY) },
		{ "Callers", "callers", COLUMN_TEXT,
		  .is_hidden = !has_code || !report->accesses->options.with_callers },
	};

	TRY(table_add_columns(table, place, ARRAY_SIZE(place)));
	TRY(cells_declare_line(table, true));
	TRY(cells_declare_group(report, table, report->row_keys & BY_PID));
	return table_add_columns(table, code, ARRAY_SIZE(code));
}

struct error *c2c_table_add_accesses(const struct c2c_report *report, size_t index,
				     struct table *table)
{
	const struct cache_line *line = &report->lines->list.items[index];
	AUTO(buffer_deinit) struct buffer variable = { 0 };
	AUTO(rows_deinit) struct rows rows = { 0 };

	vec_for_each(access, &line->accesses)
		TRY(add_access(&rows, report, access));
	vec_sort(&rows.list, compare_rows);
	vec_for_each(row, &rows.list) {
		uint32_t offset = row->identity->offset;

		TRY(table_add_text(table, table_keep(table, "0x%02x", offset),
				   table_keep(table, "%u", offset)));
		TRY(cache_line_put_data(line, offset, true, &variable));
		TRY(cells_add_buffer(table, &variable));
		TRY(cells_add_line(table, report, index));
		TRY(cells_add_group(table, &row->group));
		TRY(add_code(table, report, row->identity));
	}
	return NULL;
}
