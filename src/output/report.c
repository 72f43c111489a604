#include "output/report.h"

#include "output/escape.h"
#include "output/ledger_text.h"
#include "output/table.h"

#include <inttypes.h>

/* The rows of one event. */
struct section {
	const struct report *report;
	const struct event *event;
	struct tally total;
	const struct histogram_row *rows;
	struct table table;
};

static void section_deinit(struct section *section)
{
	table_deinit(&section->table);
}

/* CSV is one table for all events, so each row says whose it is. */
static struct error *add_columns(const struct report *report, struct table *table)
{
	if (report->style->format == FORMAT_CSV)
		TRY(table_add_column(table,
				     (struct table_column){ "Event", "event", COLUMN_TEXT, 0 }));
	vec_for_each(column, &report->style->columns)
		TRY(report_column_describe(*column, report->options, table));
	return NULL;
}

static struct error *add_row(struct section *section, const struct histogram_row *row)
{
	const struct report *report = section->report;

	if (report->style->format == FORMAT_CSV)
		TRY(table_add_text(&section->table, section->event->name, section->event->name));
	vec_for_each(column, &report->style->columns)
		TRY(report_column_fill(*column, report->histogram, row, section->total,
				       &section->table));
	return NULL;
}

static struct error *fill_section(struct section *section)
{
	const struct report *report = section->report;
	size_t count;

	section->rows = histogram_rows(report->histogram, section->event, &count);
	TRY(add_columns(report, &section->table));
	for (size_t i = 0; i < count; i++) {
		if (percent_of(section->rows[i].children.period, section->total.period) <
		    report->style->min_percent)
			break;
		TRY(add_row(section, &section->rows[i]));
	}
	return NULL;
}

static struct error *write_row_tree(const struct section *section, size_t row,
				    struct output *output)
{
	const struct tree_style *style = &section->report->style->trees;
	AUTO(call_tree_deinit) struct call_tree tree = { 0 };

	if (style->layout == TREE_NONE || percent_of(section->rows[row].children.period,
						     section->total.period) < style->min_percent)
		return NULL;
	TRY(histogram_tree(section->report->histogram, &section->rows[row], style->order, &tree));
	return tree_write(&tree, style, section->total.period, output);
}

static struct error *write_text_section(struct section *section, struct output *output)
{
	const char *separator = section->report->style->separator;
	struct buffer *out = &output->text;

	buffer_printf(out, "# Samples: %" PRIu64 " of event '", section->total.samples);
	put_plain(out, section->event->name);
	buffer_printf(out, "'\n# Event count (approx.): %" PRIu64 "\n#\n", section->total.period);
	table_fit(&section->table, output);
	table_write_header(&section->table, separator, output);
	for (size_t row = 0; row < table_row_count(&section->table); row++) {
		table_write_row(&section->table, row, separator, output);
		TRY(write_row_tree(section, row, output));
		TRY(output_flush_if_full(output));
	}
	return NULL;
}

static struct error *write_json_section(const struct section *section, struct output *output)
{
	struct buffer *out = &output->text;

	buffer_puts(out, "\n    {\"name\": ");
	put_json_string(out, section->event->name);
	buffer_printf(out, ", \"samples\": %" PRIu64 ", \"period\": %" PRIu64 ", \"rows\": ",
		      section->total.samples, section->total.period);
	TRY(table_write_json(&section->table, "      ", output));
	buffer_putc(out, '}');
	return NULL;
}

static struct error *write_section(struct section *section, bool is_first, struct output *output)
{
	switch (section->report->style->format) {
	case FORMAT_CSV:
		return table_write_csv(&section->table, is_first, output);
	case FORMAT_JSON:
		buffer_puts(&output->text, is_first ? "" : ",");
		return write_json_section(section, output);
	default:
		buffer_puts(&output->text, is_first ? "" : "\n");
		return write_text_section(section, output);
	}
}

struct error *report_write(const struct report *report, struct output *output)
{
	const struct event_table *events = &session_source(report->session)->info.events;
	const uint64_t *losses = report->ledger->counts;
	enum output_format format = report->style->format;
	bool is_first = true;

	if (format == FORMAT_TEXT)
		buffer_printf(&output->text, "# Total Lost Samples: %" PRIu64 "\n#\n",
			      saturating_add(losses[LOSS_RECORDS], losses[LOSS_SAMPLES]));
	else if (format == FORMAT_JSON)
		buffer_puts(&output->text, "{\n  \"events\": [");

	vec_for_each(event, &events->events) {
		AUTO(section_deinit)
		struct section section = { .report = report,
					   .event = *event,
					   .total = histogram_total(report->histogram, *event) };

		/* Where no event has samples, the last one still shows the columns. */
		if (!section.total.samples && !(is_first && event == vec_last(&events->events)))
			continue;
		TRY(fill_section(&section));
		TRY(write_section(&section, is_first, output));
		is_first = false;
	}

	if (format == FORMAT_JSON) {
		buffer_puts(&output->text, "],\n  \"ledger\": ");
		ledger_write_json(report->ledger, &output->text);
		buffer_puts(&output->text, "\n}\n");
	}
	return NULL;
}
