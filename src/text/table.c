#include "text/table.h"

#include "base/cleanup.h"
#include "text/escape.h"
#include "text/shorten.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#define GAP "  "
#define READABLE_NAME 28
#define NARROWEST_TEXT 10

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

void table_deinit(struct table *table)
{
	vec_deinit(&table->columns);
	vec_deinit(&table->cells);
	arena_deinit(&table->strings);
}

double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

const char *percent_colour(double percent)
{
	return percent >= HOT_PERCENT ? COLOUR_HOT : percent >= WARM_PERCENT ? COLOUR_WARM : NULL;
}

struct error *table_add_column(struct table *table, struct table_column column)
{
	TRY_ALLOC(column.header && column.key);
	column.width = MAX(column.width, text_width(column.header));
	return vec_push(&table->columns, column);
}

struct error *table_add_columns(struct table *table, const struct table_column *columns,
				size_t count)
{
	for (size_t i = 0; i < count; i++)
		TRY(table_add_column(table, columns[i]));
	return NULL;
}

static struct error *add_cell(struct table *table, struct table_cell cell)
{
	struct table_column *column =
		&table->columns.items[table->cells.count % table->columns.count];

	TRY_ALLOC(cell.shown && cell.value);
	column->width = MAX(column->width, text_width(cell.shown));
	return vec_push(&table->cells, cell);
}

struct error *table_add_text(struct table *table, const char *shown, const char *value)
{
	return add_cell(table, (struct table_cell){ shown, value, NULL });
}

struct error *table_add_number(struct table *table, uint64_t number)
{
	char text[24];
	size_t size = (size_t)snprintf(text, sizeof(text), "%" PRIu64, number);
	const char *kept = arena_copy(&table->strings, text, size);

	return table_add_text(table, kept, kept);
}

struct error *table_add_percent(struct table *table, uint64_t part, uint64_t whole)
{
	double percent = percent_of(part, whole);
	char text[32];
	size_t size = (size_t)snprintf(text, sizeof(text), "%.2f%%", percent);

	return add_cell(table, (struct table_cell){
				       .shown = arena_copy(&table->strings, text, size),
				       .value = arena_copy(&table->strings, text, size - 1),
				       .colour = percent_colour(percent),
			       });
}

const char *table_keep(struct table *table, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return text ? arena_copy(&table->strings, text, strlen(text)) : NULL;
}

struct error *table_add_real(struct table *table, double number, int decimals)
{
	const char *text = isfinite(number) ? table_keep(table, "%.*f", decimals, number) : "-";

	return table_add_text(table, text, isfinite(number) ? text : "");
}

struct error *table_add_ratio(struct table *table, double ratio)
{
	if (!isfinite(ratio))
		return table_add_real(table, ratio, 0);
	return table_add_text(
		table, table_keep(table, ratio != 0 && fabs(ratio) < 0.1 ? "%.3g" : "%.2f", ratio),
		table_keep(table, "%.9g", ratio));
}

struct error *table_add_duration(struct table *table, uint64_t nanoseconds)
{
	return table_add_text(table, table_keep(table, "%.1fms", (double)nanoseconds / 1e6),
			      table_keep(table, "%" PRIu64, nanoseconds));
}

size_t table_row_count(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static bool is_right_aligned(const struct table_column *column)
{
	return column->kind == COLUMN_NUMBER || column->kind == COLUMN_PERCENT;
}

static bool can_narrow(const struct table_column *column)
{
	return !column->is_hidden && !is_right_aligned(column) && column->kind != COLUMN_VERBATIM &&
	       column->width > NARROWEST_TEXT;
}

static const struct table_column *main_column(const struct table *table)
{
	vec_for_each(column, &table->columns) {
		if (column->is_main)
			return column;
	}
	return vec_last(&table->columns);
}

static size_t narrowest_readable_line(const struct table *table)
{
	size_t total = 0;

	vec_for_each(column, &table->columns) {
		size_t least = column == main_column(table) ? READABLE_NAME : NARROWEST_TEXT;

		if (!column->is_hidden)
			total += strlen(GAP) +
				 (can_narrow(column) ? MIN(column->width, least) : column->width);
	}
	return total;
}

void table_hide_spare_columns(struct table *table, size_t width)
{
	vec_for_each(column, &table->columns)
		column->is_hidden = column->is_spare && column != table->columns.items &&
				    column != vec_last(&table->columns) &&
				    narrowest_readable_line(table) > width;
}

void table_fit(struct table *table, const struct output *output)
{
	size_t total = 0;

	vec_for_each(column, &table->columns)
		total += column->is_hidden ? 0 : strlen(GAP) + column->width;
	for (; output->width && total > output->width; total--) {
		struct table_column *widest = NULL;
		size_t widest_score = 0;

		vec_for_each(column, &table->columns) {
			/* The main column is the most specific, and may be twice as wide as
			 * another. */
			size_t score = column->width * (column == main_column(table) ? 1 : 2);

			if (can_narrow(column) && score > widest_score) {
				widest = column;
				widest_score = score;
			}
		}
		if (!widest)
			return;
		widest->width--;
	}
}

static void put_aligned(const struct table *table, const struct table_column *column,
			struct table_cell cell, struct output *output)
{
	struct buffer *out = &output->text;
	bool is_coloured = cell.colour && output->has_colour;

	if (is_right_aligned(column)) {
		buffer_fill(out, ' ', column->width - text_width(cell.shown));
		buffer_puts(out, is_coloured ? cell.colour : "");
		put_plain(out, cell.shown);
		buffer_puts(out, is_coloured ? COLOUR_END : "");
		return;
	}

	size_t used = put_shortened(out, cell.shown, column->width);

	if (column != vec_last(&table->columns))
		buffer_fill(out, ' ', column->width - used);
}

static void put_cell(const struct table *table, size_t index, struct table_cell cell,
		     const char *separator, struct output *output)
{
	if (table->columns.items[index].is_hidden)
		return;
	if (index > 0)
		buffer_puts(&output->text, separator ?: GAP);
	if (separator)
		put_plain_field(&output->text, cell.shown + strspn(cell.shown, " "), separator,
				'.');
	else
		put_aligned(table, &table->columns.items[index], cell, output);
}

void table_write_header(const struct table *table, const char *separator, struct output *output)
{
	struct buffer *out = &output->text;

	buffer_puts(out, "# ");
	for (size_t i = 0; i < table->columns.count; i++)
		put_cell(table, i, (struct table_cell){ .shown = table->columns.items[i].header },
			 separator, output);
	buffer_putc(out, '\n');
	if (separator)
		return;
	for (size_t i = 0; i < table->columns.count; i++) {
		if (table->columns.items[i].is_hidden)
			continue;
		buffer_puts(out, i ? GAP : "# ");
		buffer_fill(out, '.', table->columns.items[i].width);
	}
	buffer_puts(out, "\n#\n");
}

static const struct table_cell *row_cells(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->columns.count];
}

void table_write_row(const struct table *table, size_t row, const char *separator,
		     struct output *output)
{
	buffer_puts(&output->text, separator ? "" : GAP);
	for (size_t i = 0; i < table->columns.count; i++)
		put_cell(table, i, row_cells(table, row)[i], separator, output);
	buffer_putc(&output->text, '\n');
}

static bool is_text(const struct table_column *column)
{
	return column->kind == COLUMN_TEXT || column->kind == COLUMN_VERBATIM;
}

struct error *table_write_csv(const struct table *table, bool with_header, struct output *output)
{
	struct buffer *out = &output->text;
	size_t count = table->columns.count;

	for (size_t i = 0; with_header && i < count; i++) {
		put_csv_text(out, table->columns.items[i].key);
		buffer_putc(out, i + 1 < count ? ',' : '\n');
	}
	for (size_t row = 0; row < table_row_count(table); row++) {
		for (size_t i = 0; i < count; i++) {
			const char *value = row_cells(table, row)[i].value;

			(is_text(&table->columns.items[i]) ? put_csv_text : buffer_puts)(out,
											 value);
			buffer_putc(out, i + 1 < count ? ',' : '\n');
		}
		TRY(output_flush_if_full(output));
	}
	return NULL;
}

void table_write_json_members(const struct table *table, size_t row, struct json *json)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];

		(is_text(column) ? json_string : json_literal)(json, column->key,
							       row_cells(table, row)[i].value);
	}
}

void table_write_json(const struct table *table, const char *key, const char *indent,
		      struct json *json)
{
	json_begin_array(json, key);
	for (size_t row = 0; row < table_row_count(table); row++) {
		json_break_line(json, indent);
		json_begin_object(json, NULL);
		table_write_json_members(table, row, json);
		json_end_object(json);
	}
	json_end_array(json);
}

struct error *table_write(struct table *table, enum output_format format, struct output *output)
{
	if (format == FORMAT_CSV)
		return table_write_csv(table, true, output);
	if (format == FORMAT_JSON) {
		struct json json = { &output->text };

		table_write_json(table, NULL, "  ", &json);
		json_end_document(&json);
		return NULL;
	}
	table_fit(table, output);
	table_write_header(table, NULL, output);
	for (size_t row = 0; row < table_row_count(table); row++) {
		table_write_row(table, row, NULL, output);
		TRY(output_flush_if_full(output));
	}
	return NULL;
}
