#include "commands/aux/table.h"

#include <math.h>
#include <stdio.h>

#define TIME_DECIMALS 6

struct stream_name stream_name(const struct trace_stream *stream)
{
	struct stream_name name;

	snprintf(name.text, sizeof(name.text), "%s%d", stream->cpu == NO_ID ? "tid" : "cpu",
		 (int)(stream->cpu == NO_ID ? stream->tid : stream->cpu));
	return name;
}

static struct error *add_text(struct table *table, const char *text)
{
	TRY_ALLOC(text = table_keep(table, "%s", text));
	return table_add_text(table, text, text);
}

static struct error *add_time(struct table *table, uint64_t time)
{
	return table_add_real(table, time ? (double)time / NS_PER_SECOND : NAN, TIME_DECIMALS);
}

static uint64_t count_flagged(const struct trace_stream *stream, uint64_t flag)
{
	uint64_t count = 0;

	vec_for_each(announced, &stream->announcements)
		count += !!(announced->aux.flags & flag);
	return count;
}

struct error *stream_table_fill(struct table *table, const struct trace_streams *streams,
				uint32_t auxtrace_kind)
{
	static const struct table_column columns[] = {
		{ "Stream", "stream", COLUMN_TEXT },
		{ "Kind", "kind", COLUMN_TEXT },
		{ "Bytes", "bytes", COLUMN_NUMBER },
		{ "Pieces", "pieces", COLUMN_NUMBER },
		{ "From", "from", COLUMN_NUMBER },
		{ "To", "to", COLUMN_NUMBER },
		{ "Gaps", "gaps", COLUMN_NUMBER },
		{ "Partial", "partial", COLUMN_NUMBER },
		{ "Collisions", "collisions", COLUMN_NUMBER },
	};

	TRY(table_add_columns(table, columns, ARRAY_SIZE(columns)));
	vec_for_each(stream, &streams->streams) {
		TRY(add_text(table, stream_name(stream).text));
		TRY(add_text(table, auxtrace_kind_name(auxtrace_kind) ?: "unknown"));
		TRY(table_add_number(table, stream->size));
		TRY(table_add_number(table, stream->pieces.count));
		TRY(add_time(table, stream->start_time));
		TRY(add_time(table, stream->end_time));
		TRY(table_add_number(table, stream->gaps.count));
		TRY(table_add_number(table, count_flagged(stream, PERF_AUX_FLAG_PARTIAL)));
		TRY(table_add_number(table, count_flagged(stream, PERF_AUX_FLAG_COLLISION)));
	}
	return NULL;
}

struct error *gap_table_fill(struct table *table, const struct trace_streams *streams)
{
	static const struct table_column columns[] = {
		{ "Stream", "stream", COLUMN_TEXT },
		{ "At byte", "position", COLUMN_NUMBER },
		{ "Time", "time", COLUMN_NUMBER },
		{ "Gap", "kind", COLUMN_TEXT },
	};

	TRY(table_add_columns(table, columns, ARRAY_SIZE(columns)));
	vec_for_each(stream, &streams->streams) {
		vec_for_each(gap, &stream->gaps) {
			TRY(add_text(table, stream_name(stream).text));
			TRY(table_add_number(table, gap->position));
			TRY(add_time(table, gap->time));
			TRY(add_text(table, gap_kind_name(gap->kind)));
		}
	}
	return NULL;
}
