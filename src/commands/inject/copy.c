#include "commands/inject/copy.h"

#include "abi/sample.h"
#include "abi/sideband.h"
#include "perfdata/pipe_tail.h"
#include "perfdata/sections.h"

static bool is_decoded(const struct event *event)
{
	return event->decoded != NOT_DECODED;
}

/* Its records stay, but no reader is to look for its trace or its samples any more. */
static void turn_into_dummy(struct perf_event_attr *attr)
{
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_DUMMY;
	attr->config1 = attr->config2 = 0;
}

/* The decoder's events have no ids, and fields of their own. An identifier tells them apart. */
static struct error *lay_out_events(const struct recording_info *info, struct event_table *to)
{
	const struct event_table *from = &info->events;
	const struct perf_event_attr *first = &from->events.items[0]->attr;
	uint64_t last_id = 0;

	vec_for_each(event, &from->events) {
		vec_for_each(id, &(*event)->ids)
			last_id = MAX(last_id, *id);
	}
	vec_for_each(item, &from->events) {
		struct perf_event_attr attr = (*item)->attr;
		bool is_tracing = !is_decoded(*item) && attr.type == info->trace.pmu_type;
		struct event *event;

		attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
		if (is_tracing)
			turn_into_dummy(&attr);
		if (is_decoded(*item)) {
			attr.sample_type |= PERF_SAMPLE_PERIOD;
			attr.sample_id_all = first->sample_id_all;
			attr.read_format = first->read_format;
		}
		if ((*item)->decoded == DECODED_BRANCHES)
			attr.sample_type &=
				~(uint64_t)PERF_SAMPLE_RAW; /* only kymo could read it */
		TRY(event_table_add(to, &attr, is_tracing ? NULL : (*item)->name, &event));
		event->leader = (*item)->leader;
		vec_for_each(id, &(*item)->ids)
			TRY(event_table_add_id(to, event, *id));
		if (!event->ids.count)
			TRY(event_table_add_id(to, event, ++last_id));
	}
	return NULL;
}

static void describe(struct recording_copy *copy)
{
	copy->info = copy->source->info;
	if (recording_copy_is_decoded(copy))
		copy->info.events = copy->events;
	copy->info.compression_level = 0;
	copy->info.trace_index = copy->trace_index;
	copy->info.first_sample_time = copy->first_sample_time;
	copy->info.last_sample_time = copy->last_sample_time;
}

struct error *recording_copy_init(struct recording_copy *copy, struct source *source,
				  const char *path)
{
	copy->source = source;
	copy->is_stream = destination_is_stream(path);
	if (event_table_any(&source->info.events, is_decoded))
		TRY(lay_out_events(&source->info, &copy->events));
	describe(copy);
	return writer_create(path, &copy->info, (struct destination_options){ .hurry_fd = -1 },
			     &copy->writer);
}

void recording_copy_deinit(struct recording_copy *copy)
{
	writer_destroy(copy->writer);
	event_table_deinit(&copy->events);
	vec_deinit(&copy->trace_index);
	buffer_deinit(&copy->round);
	buffer_deinit(&copy->tail);
}

/* Its reader needs a build id before the mapping, and cannot look ahead to the sections. */
static struct error *announce_binaries(struct recording_copy *copy)
{
	const struct recording_info *info = &copy->source->info;
	AUTO(buffer_deinit) struct buffer records = { 0 };

	while (copy->announced_binaries < info->binaries.count)
		build_id_entry_encode(&info->binaries.items[copy->announced_binaries++],
				      RECORD_HEADER_BUILD_ID, &records);
	if (!records.size)
		return buffer_check(&records);
	buffer_put_bytes(&records, buffer_bytes(&copy->round));
	SWAP(records, copy->round);
	return buffer_check(&records);
}

struct error *recording_copy_flush(struct recording_copy *copy)
{
	if (copy->is_stream)
		TRY(announce_binaries(copy));
	TRY(buffer_check(&copy->round));
	return copy->round.size ? writer_add_round(copy->writer, &copy->round) : NULL;
}

static struct error *add_with_identifier(struct recording_copy *copy, const struct record *record)
{
	const struct event *event = copy->events.events.items[record->event->index];
	bool is_sample = record_type(record->bytes) == PERF_RECORD_SAMPLE;
	struct buffer *out = &copy->round;
	struct sample_fields sample;

	if (is_decoded(record->event)) {
		if (!sample_decode(&record->event->attr, record->bytes, &sample))
			return record_damaged(record);
		sample.id = event->ids.items[0];
		sample_encode(&event->attr, &sample, out);
		return NULL;
	}
	if (record_size(record->bytes) + sizeof(uint64_t) > RECORD_MAX_SIZE)
		return error_failed("a record of %s is too large to be given an id", event->name);

	size_t start = record_begin(out, record_type(record->bytes), record_misc(record->bytes));

	if (is_sample)
		buffer_put_u64(out, event->ids.items[0]);
	buffer_put(out, record->bytes + RECORD_HEADER_SIZE,
		   record_size(record->bytes) - RECORD_HEADER_SIZE);
	if (!is_sample && event->attr.sample_id_all)
		buffer_put_u64(out, event->ids.items[0]);
	record_end(out, start);
	return NULL;
}

static struct error *add_trace(struct recording_copy *copy, const struct record *record)
{
	TRY(recording_copy_flush(copy));
	TRY(vec_push(&copy->trace_index, writer_size(copy->writer)));
	return writer_add_trace(copy->writer, (struct bytes){ record->bytes, record->block->size });
}

struct error *recording_copy_add(struct recording_copy *copy, const struct record *record)
{
	struct bytes bytes = { record->bytes, record_size(record->bytes) };
	uint32_t type = record_type(record->bytes);

	switch (type) {
	case RECORD_HEADER_ATTR:
		if (copy->source->info.events.events.count == copy->info.events.events.count)
			return NULL;
		return error_failed("it describes an event after its first sample, which a copy "
				    "cannot do");
	case RECORD_FINISHED_ROUND:
		if (bytes.size > RECORD_HEADER_SIZE && !copy->source->never_waits)
			buffer_put_bytes(&copy->tail, bytes);
		return NULL;
	case RECORD_HEADER_EVENT_TYPE:
	case RECORD_HEADER_TRACING_DATA:
	case RECORD_HEADER_BUILD_ID:
	case RECORD_HEADER_FEATURE:
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return NULL;
	case RECORD_AUXTRACE:
		return recording_copy_is_decoded(copy) ? NULL : add_trace(copy, record);
	case RECORD_AUXTRACE_INFO:
		if (recording_copy_is_decoded(copy))
			return NULL;
		break;
	case RECORD_AUXTRACE_ERROR:
		copy->trace_errors++;
		break;
	case PERF_RECORD_SAMPLE:
		copy->samples++;
		copy->first_sample_time = copy->first_sample_time ?: record->time;
		copy->last_sample_time = MAX(copy->last_sample_time, record->time);
		break;
	default:
		if (is_simpleperf_record(type))
			return error_failed(
				"it has simpleperf's own records, which perf cannot read; "
				"kymo's other commands read it as it is");
	}
	if (recording_copy_is_decoded(copy) && record->event && type < RECORD_FILE_FIRST &&
	    !event_has(record->event, PERF_SAMPLE_IDENTIFIER))
		return add_with_identifier(copy, record);
	buffer_put_bytes(&copy->round, bytes);
	return NULL;
}

struct error *recording_copy_add_made(struct recording_copy *copy, const struct event *event,
				      struct buffer *bytes)
{
	TRY(buffer_check(bytes));
	bytes->size = 0;
	return recording_copy_add(
		copy,
		&(struct record){ bytes->data, event_record_time(event, bytes->data), event });
}

static uint64_t count_noted(const note_list *notes, const char *key)
{
	uint64_t count = 0;

	vec_for_each(note, notes)
		count += strcmp(note->key, key) == 0 ? note->number : 0;
	return count;
}

/* `shown` is how many of them the copy's records give. */
static struct error *note_loss(struct source *source, enum loss loss, uint64_t shown)
{
	struct recording_info *info = &source->info;
	const char *key = loss_describe(loss)->key;
	uint64_t count = source->ledger.counts[loss];

	shown += count_noted(&info->early_notes, key) + count_noted(&info->late_notes, key);
	if (count <= shown)
		return NULL;
	return recording_info_add_note(info, &info->late_notes,
				       (struct note){ key, count - shown, "" });
}

struct error *recording_copy_finish(struct recording_copy *copy)
{
	static const enum loss of_the_original[] = {
		LOSS_UNFINISHED_RECORDING, LOSS_CUT_RECORDING,	  LOSS_UNKNOWN_SECTIONS,
		LOSS_DAMAGED_SECTIONS,	   LOSS_UNTIMED_JITDUMPS, LOSS_UNDECODED_TRACES,
	};
	struct source *source = copy->source;

	TRY(buffer_check(&copy->tail));
	TRY(pipe_tail_decode(buffer_bytes(&copy->tail), false, &source->info, &source->ledger));
	TRY(recording_copy_flush(copy));
	for (size_t i = 0; i < ARRAY_SIZE(of_the_original); i++)
		TRY(note_loss(source, of_the_original[i], 0));
	TRY(note_loss(source, LOSS_TRACE_ERRORS, copy->trace_errors));
	describe(copy);
	TRY(writer_finish(copy->writer));
	return writer_publish(copy->writer);
}
