#include "text/span_text.h"

#include <inttypes.h>

const char *table_keep_time(struct table *table, double nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double time = nanoseconds;
	size_t unit = 0;

	for (; time >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		time /= 1000;
	return table_keep(table, "%.*f%s", unit ? (time < 9.995) + (time < 99.95) : 0, time,
			  units[unit]);
}

struct error *table_add_time(struct table *table, uint64_t nanoseconds)
{
	return table_add_text(table, table_keep_time(table, (double)nanoseconds),
			      table_keep(table, "%" PRIu64, nanoseconds));
}

void put_seconds(struct buffer *out, uint64_t time, unsigned width)
{
	buffer_put_decimal(out, time / NS_PER_SECOND, width, ' ');
	buffer_putc(out, '.');
	buffer_put_decimal(out, time % NS_PER_SECOND / 1000, 6, '0');
}

struct error *span_columns_add(struct table *table)
{
	static const struct table_column columns[] = {
		{ "Total", "total_ns", COLUMN_NUMBER }, { "Min", "min_ns", COLUMN_NUMBER },
		{ "p50", "p50_ns", COLUMN_NUMBER },	{ "p99", "p99_ns", COLUMN_NUMBER },
		{ "Max", "max_ns", COLUMN_NUMBER },
	};

	return table_add_columns(table, columns, ARRAY_SIZE(columns));
}

struct error *span_cells_add(struct table *table, const struct latencies *latencies)
{
	uint64_t median;
	uint64_t tail;

	TRY(latencies_percentile(latencies, 50, &median));
	TRY(latencies_percentile(latencies, 99, &tail));
	TRY(table_add_time(table, latencies->sum));
	TRY(table_add_time(table, latencies->least));
	TRY(table_add_time(table, median));
	TRY(table_add_time(table, tail));
	return table_add_time(table, latencies->most);
}

void span_histogram_add(struct span_histogram *histogram, const struct latencies *latencies)
{
	latencies_by_octave(latencies, histogram->counts);
	histogram->highest = 0;
	for (size_t octave = 0; octave < LATENCY_OCTAVES; octave++) {
		if (!histogram->counts[octave])
			continue;
		histogram->first = histogram->highest ? histogram->first : octave;
		histogram->end = octave + 1;
		histogram->highest = MAX(histogram->highest, histogram->counts[octave]);
	}
}

uint64_t span_histogram_start(size_t octave)
{
	return !octave ? 0 : octave < LATENCY_OCTAVES ? BIT(octave - 1) : UINT64_MAX;
}

const char *span_histogram_bar(const struct span_histogram *histogram, size_t octave)
{
	static const char longest[] = "########################################";
	size_t width = strlen(longest);
	uint64_t highest = MAX(histogram->highest, 1);

	return longest + width - (histogram->counts[octave] * width + highest - 1) / highest;
}

struct error *span_histogram_fill(const struct span_histogram *histogram, const char *counted,
				  const char *title, struct table *table)
{
	TRY(table_add_column(table, (struct table_column){ "From", "from_ns", COLUMN_NUMBER }));
	TRY(table_add_column(table, (struct table_column){ "To", "to_ns", COLUMN_NUMBER }));
	TRY(table_add_column(table, (struct table_column){ counted, "count", COLUMN_NUMBER }));
	TRY(table_add_column(table, (struct table_column){ title, "bar", COLUMN_TEXT }));
	for (size_t octave = histogram->first; octave < histogram->end; octave++) {
		TRY(table_add_time(table, span_histogram_start(octave)));
		TRY(table_add_time(table, span_histogram_start(octave + 1)));
		TRY(table_add_number(table, histogram->counts[octave]));
		TRY(table_add_text(table, span_histogram_bar(histogram, octave), ""));
	}
	return NULL;
}

void span_histogram_write_json(const struct span_histogram *histogram, const char *counted,
			       struct json *json)
{
	json_begin_array(json, "histogram");
	for (size_t octave = histogram->first; octave < histogram->end; octave++) {
		json_begin_object(json, NULL);
		json_unsigned(json, "from_ns", span_histogram_start(octave));
		json_unsigned(json, "to_ns", span_histogram_start(octave + 1));
		json_unsigned(json, counted, histogram->counts[octave]);
		json_end_object(json);
	}
	json_end_array(json);
}
