#include "commands/report/stats_text.h"

#include "abi/sideband.h"
#include "text/escape.h"
#include "text/ledger_text.h"
#include "text/table.h"

#include <inttypes.h>

/* An `event` of "" stands for the whole recording. */
static struct error *add_row(struct table *table, const char *event, const char *type,
			     uint64_t count)
{
	TRY(table_add_text(table, event, event));
	TRY(table_add_text(table, type, type));
	return table_add_number(table, count);
}

static struct error *add_type(const struct record_counts *counts, const char *type, uint64_t count,
			      struct table *table, struct buffer *text)
{
	if (!count)
		return NULL;
	buffer_printf(text, "%16s events: %10" PRIu64 "  (%4.1f%%)\n", type, count,
		      percent_of(count, counts->total));
	return add_row(table, "", type, count);
}

/* The table has one row for an event. Programs find the losses in the ledger. */
static struct error *add_event(const char *name, struct event_records records, struct table *table,
			       struct buffer *text)
{
	if (!records.samples && !records.lost_samples)
		return NULL;
	put_plain(text, name);
	buffer_puts(text, " stats:\n");
	if (records.samples)
		buffer_printf(text, "%16s events: %10" PRIu64 "\n", "SAMPLE", records.samples);
	if (records.lost_samples)
		buffer_printf(text, "%16s events: %10" PRIu64 "\n", "LOST_SAMPLES",
			      records.lost_samples);
	return records.samples ? add_row(table, name, "SAMPLE", records.samples) : NULL;
}

/* Makes perf's text and a table of the same numbers. */
static struct error *describe(const struct record_counts *counts, const struct event_table *events,
			      struct table *table, struct buffer *text)
{
	TRY(table_add_column(table, (struct table_column){ "", "event", COLUMN_TEXT, 0 }));
	TRY(table_add_column(table, (struct table_column){ "", "type", COLUMN_TEXT, 0 }));
	TRY(table_add_column(table, (struct table_column){ "", "count", COLUMN_NUMBER, 0 }));

	buffer_printf(text, "\nAggregated stats:\n%16s events: %10" PRIu64 "\n", "TOTAL",
		      counts->total);
	TRY(add_row(table, "", "TOTAL", counts->total));
	for (uint32_t type = 0; type < RECORD_TYPE_END; type++)
		TRY(add_type(counts, record_type_name(type), counts->by_type[type], table, text));
	TRY(add_type(counts, "UNKNOWN", counts->unknown, table, text));

	vec_for_each(event, &events->events)
		TRY(add_event((*event)->name, counts->by_event.items[(*event)->index], table,
			      text));
	return buffer_check(text);
}

struct error *record_counts_write(const struct record_counts *counts, const struct source *source,
				  enum output_format format, struct output *output)
{
	AUTO(table_deinit) struct table table = { 0 };
	AUTO(buffer_deinit) struct buffer text = { 0 };

	TRY(describe(counts, &source->info.events, &table, &text));
	if (format == FORMAT_CSV)
		return table_write_csv(&table, true, output);
	if (format == FORMAT_TEXT) {
		buffer_put_bytes(&output->text, buffer_bytes(&text));
		return NULL;
	}

	struct json json = { &output->text };

	json_begin_object(&json, NULL);
	json_break_line(&json, "  ");
	table_write_json(&table, "records", "    ", &json);
	json_break_line(&json, "  ");
	ledger_write_json(&source->ledger, &json);
	json_break_line(&json, "");
	json_end_object(&json);
	json_end_document(&json);
	return NULL;
}
