#include "pipeline/recorder.h"

#include "abi/off_cpu.h"
#include "base/version.h"
#include "base/workers.h"
#include "capture/host.h"
#include "capture/live.h"
#include "perfdata/writer.h"
#include "pipeline/parallel.h"
#include "pipeline/sampled_code.h"
#include "profile/mapped_binary.h"
#include "profile/resolver.h"

/* One thread unwinds some 200,000 samples a second, so few are needed. */
#define CPUS_PER_WORKER 16
#define RAW_STACK_FIELDS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct progress {
	uint64_t samples;
	uint64_t truncated_stacks;
	uint64_t first_time;
	uint64_t last_time;
};

struct recorder_worker {
	struct resolver resolver;
	size_t secured_frames;
	struct buffer records; /* these three are not yet committed */
	record_list traces; /* each fills a block */
	struct progress progress;
};

struct recorder {
	const struct recorder_options *options;
	struct binary_set *binaries;
	struct source *source;
	const struct arch *arch;
	struct recording_info stored; /* as the source's, but for the events' raw stacks */
	struct writer *writer;
	VEC(struct recorder_worker) workers;
	uint64_t samples;
	const struct event *trace; /* among the stored events; or NULL */
	uint64_t trace_size;
};

static struct error *hold_binary(void *context, const struct mmap_record *mmap)
{
	struct recorder *recorder = context;

	return mmap_hold(recorder->binaries, mmap);
}

static struct error *describe_stored(struct recorder *recorder)
{
	struct recording_info *stored = &recorder->stored;
	const char *word;

	vec_for_each(item, &recorder->source->info.events.events) {
		const struct event *live = *item;
		struct perf_event_attr attr = live->attr;
		struct event *event;

		/* exclude_callchain_user stays set, and tells readers that an unwinder made the
		 * chains. */
		if (!recorder->options->keeps_stacks) {
			attr.sample_type &= ~(uint64_t)RAW_STACK_FIELDS;
			attr.sample_regs_user = attr.sample_stack_user = 0;
		}
		TRY(event_table_add(&stored->events, &attr, live->name, &event));
		event->leader = live->leader;
		vec_for_each(id, &live->ids)
			TRY(event_table_add_id(&stored->events, event, *id));
	}
	for (char *const *argument = recorder->options->command_line; *argument; argument++) {
		TRY(intern_string(&stored->strings, *argument, &word));
		TRY(vec_push(&stored->command_line, word));
	}
	stored->compression_level = recorder->options->compression_level;
	buffer_put_bytes(&stored->tracing_data, buffer_bytes(&recorder->source->info.tracing_data));
	TRY(buffer_check(&stored->tracing_data));
	stored->recorder_version = "kymo " KYMO_VERSION;
	return host_describe(stored);
}

struct error *recorder_create(const struct recorder_options *options, struct recorder **recorder)
{
	OWNED(recorder) *created = calloc(1, sizeof(*created));
	struct live_options live = {
		.target = options->target,
		.sampling = &options->sampling,
		.notices = options->notices,
		.stop_fd = options->stop_fd,
		.on_mapping = hold_binary,
		.context = created,
	};

	TRY_ALLOC(created);
	created->options = options;
	TRY(binary_set_create(&(struct search_paths){ 0 }, NULL, &created->binaries));
	TRY(live_open(&live, options->events, &created->source));
	TRY(describe_stored(created));

	const struct trace_plan *trace = &live_plan(created->source)->trace;

	if (trace_is_planned(trace))
		created->trace = created->stored.events.events.items[trace->event];
	TRY(writer_create(options->path, &created->stored, &created->writer));

	created->arch = arch_by_name(created->stored.arch);
	TRY(vec_extend_to(&created->workers, (size_t)1 + workers_available() / CPUS_PER_WORKER));
	vec_for_each(worker, &created->workers)
		TRY(resolver_init(&worker->resolver, created->arch));
	*recorder = TAKE(created);
	return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	source_destroy(recorder->source);
	vec_for_each(worker, &recorder->workers) {
		resolver_deinit(&worker->resolver);
		buffer_deinit(&worker->records);
		record_list_deinit(&worker->traces);
	}
	vec_deinit(&recorder->workers);
	writer_destroy(recorder->writer);
	recording_info_deinit(&recorder->stored);
	binary_set_destroy(recorder->binaries);
	free(recorder);
}

struct error *recorder_start(struct recorder *recorder)
{
	TRY(live_start(recorder->source));
	return writer_publish(recorder->writer);
}

/* Cuts a chain that would not fit in its record. `other_bytes` bounds the rest of the record. */
static void fit_chain(struct resolver *resolver, size_t other_bytes, struct sample *sample)
{
	/* Dropping the registers always frees a few words. */
	size_t room = MAX((RECORD_MAX_SIZE - other_bytes) / sizeof(uint64_t), 4);

	if (sample->fields.chain.count <= room)
		return;
	sample->fields.chain.count = room;
	resolver->chain.items[room - 1] = TRUNCATED_ADDRESS;
	sample->is_truncated = true;
}

static void note_time(struct progress *progress, uint64_t time)
{
	progress->first_time = progress->first_time ?: time;
	progress->last_time = MAX(progress->last_time, time);
}

static struct error *store_sample(const struct recorder *recorder, struct recorder_worker *worker,
				  const struct timeline_item *item)
{
	const uint8_t *bytes = item->record.bytes;
	const struct event *stored = recorder->stored.events.events.items[item->event->index];
	struct sample sample = { .record = &item->record,
				 .event = item->event,
				 .thread = &item->thread };
	struct progress *progress = &worker->progress;

	if (!sample_decode(&item->event->attr, bytes, &sample.fields))
		return record_damaged(&item->record);

	size_t replaced_bytes =
		sample.fields.stack.size + sample.fields.chain.count * sizeof(uint64_t);

	TRY(resolver_resolve(&worker->resolver, SIZE_MAX, &sample));
	if (sample.ran_out_of_stack)
		live_heal_stack(recorder->source, recorder->arch, &sample.fields);
	if (stored->attr.sample_type != item->event->attr.sample_type) {
		fit_chain(&worker->resolver, record_size(bytes) - replaced_bytes, &sample);
		sample_encode(&stored->attr, &sample.fields, &worker->records);
	} else {
		buffer_put(&worker->records, bytes, record_size(bytes));
	}
	progress->samples++;
	progress->truncated_stacks += sample.is_truncated;
	note_time(progress, item->record.time);
	return NULL;
}

/* Each new process image gets the mapping that names the mark of truncated stacks. */
static void store_mark_mapping(const struct record *record, struct buffer *out)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct mmap_record mmap = { .executable = true,
				    .start = TRUNCATED_ADDRESS,
				    .size = 4 * KIB,
				    .path = TRUNCATED_NAME };
	struct record_stamp stamp;
	struct comm_record comm;

	if (!comm_decode(record->bytes, &comm) || !stamp_decode(attr, record->bytes, &stamp) ||
	    comm.pid != comm.tid || (!comm.is_exec && record->time))
		return;
	mmap.pid = mmap.tid = comm.pid;
	mmap_encode(attr, &stamp, &mmap, out);
}

static bool unwinds_any(const struct recorder *recorder)
{
	vec_for_each(event, &recorder->source->info.events.events) {
		if (event_has(*event, RAW_STACK_FIELDS))
			return !recorder->options->keeps_stacks;
	}
	return false;
}

static struct error *secure_binaries(struct recorder_worker *worker)
{
	const struct frame_table *frames = &worker->resolver.frames;

	for (; worker->secured_frames < frame_table_count(frames); worker->secured_frames++) {
		struct binary *binary =
			frame_table_get(frames, (uint32_t)worker->secured_frames)->binary;

		if (binary)
			TRY(binary_secure(binary));
	}
	return NULL;
}

static struct error *store_batch(void *context, unsigned number, const struct timeline_batch *batch)
{
	struct recorder *recorder = context;
	struct recorder_worker *worker = &recorder->workers.items[number];

	vec_for_each(item, &batch->items) {
		const uint8_t *bytes = item->record.bytes;

		if (item->event) {
			TRY(store_sample(recorder, worker, item));
			continue;
		}
		if (record_type(bytes) == RECORD_AUXTRACE) {
			TRY(vec_push(&worker->traces, item->record));
			block_retain(item->record.block, 1);
			continue;
		}
		buffer_put(&worker->records, bytes, record_size(bytes));
		if (record_is_switch(bytes) && recorder->options->sampling.with_waits)
			note_time(&worker->progress, item->record.time);
		if (record_type(bytes) == PERF_RECORD_COMM && unwinds_any(recorder))
			store_mark_mapping(&item->record, &worker->records);
	}
	return secure_binaries(worker);
}

static struct error *commit_traces(struct recorder *recorder, record_list *traces)
{
	vec_for_each(piece, traces) {
		uint64_t offset = writer_size(recorder->writer);

		TRY(writer_add_trace(recorder->writer,
				     (struct bytes){ piece->bytes, piece->block->size }));
		TRY(vec_push(&recorder->stored.trace_index, offset));
		recorder->trace_size += piece->block->size - AUXTRACE_RECORD_SIZE;
	}
	record_list_release(traces);
	return NULL;
}

static struct error *commit_batch(void *context, unsigned number)
{
	struct recorder *recorder = context;
	struct recorder_worker *worker = &recorder->workers.items[number];
	struct recording_info *stored = &recorder->stored;

	TRY(writer_add_round(recorder->writer, &worker->records));
	recorder->samples += worker->progress.samples;
	recorder->source->ledger.counts[LOSS_TRUNCATED_STACKS] += worker->progress.truncated_stacks;
	stored->first_sample_time = stored->first_sample_time ?: worker->progress.first_time;
	stored->last_sample_time = MAX(stored->last_sample_time, worker->progress.last_time);
	worker->progress = (struct progress){ 0 };
	return commit_traces(recorder, &worker->traces);
}

static struct error *describe_sampled_code(struct recorder *recorder)
{
	AUTO_FREE u64_vec generated = { 0 };

	vec_for_each(worker, &recorder->workers) {
		TRY(sampled_code_describe(&worker->resolver.frames, &recorder->stored));
		TRY(sampled_code_note_generated(&worker->resolver.frames, &generated));
	}
	if (recorder->trace)
		TRY(sampled_code_list_mapped(recorder->binaries, &recorder->stored));
	return sampled_code_carry_jitdumps(recorder->binaries, &generated, &recorder->stored);
}

/* The recording is whole without the store, so trouble with that is only worth a word. */
static void fill_store(struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;
	struct error *error =
		options->store ?
			sampled_code_store(recorder->binaries, &recorder->stored, options->store) :
			NULL;

	if (error)
		notice(&options->notices,
		       "the build-id store was not updated (-N leaves it alone): %s",
		       error->message);
	error_destroy(error);
}

struct error *recorder_run(struct recorder *recorder)
{
	struct batch_handler handler = { store_batch, commit_batch, recorder };
	struct ledger *ledger = &recorder->source->ledger;
	AUTO(timeline_deinit) struct timeline timeline;

	timeline_init(&timeline, recorder->source, recorder->binaries, TIMELINE_VERBATIM);

	struct error *error = parallel_run(&timeline, (unsigned)recorder->workers.count, &handler);

	/* They are late by microseconds, and the file's rounds let its readers put them in place.
	 */
	ledger->counts[LOSS_LATE_RECORDS] = 0;
	ledger->counts[LOSS_UNDECODED_TRACES] = 0; /* they are stored, not skipped */
	error = error_first(error, describe_sampled_code(recorder));
	error = error_first(error, ledger_read_binaries(ledger, recorder->binaries));
	TRY(error_first(error, writer_finish(recorder->writer)));
	fill_store(recorder);
	return NULL;
}

struct recorder_summary recorder_summarise(const struct recorder *recorder)
{
	return (struct recorder_summary){
		.info = &recorder->stored,
		.ledger = &recorder->source->ledger,
		.samples = recorder->samples,
		.trace = recorder->trace,
		.trace_size = recorder->trace_size,
		.file_size = writer_size(recorder->writer),
	};
}
