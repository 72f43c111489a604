#include "pipeline/recorder.h"

#include "base/workers.h"
#include "capture/live.h"
#include "pipeline/parallel.h"
#include "pipeline/recording_file.h"
#include "pipeline/sampled_code.h"
#include "profile/mapped_binary.h"

/* One thread unwinds some 200,000 samples a second, so few are needed. */
#define CPUS_PER_WORKER 16

struct recorder {
	const struct recorder_options *options;
	struct binary_set *binaries;
	struct source *source;
	struct recording_file *file;
	struct storing storing;
	stored_batches workers;
};

static struct error *hold_binary(void *context, const struct mmap_record *mmap)
{
	struct recorder *recorder = context;

	return mmap_hold(recorder->binaries, mmap);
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
	TRY(recording_file_create(options, options->path, created->source, &created->file));
	created->storing = (struct storing){ created->source, &created->file->info.events,
					     arch_by_name(created->file->info.arch),
					     options->sampling.with_waits };
	TRY(vec_extend_to(&created->workers, (size_t)1 + workers_available() / CPUS_PER_WORKER));
	vec_for_each(worker, &created->workers)
		TRY(resolver_init(&worker->resolver, created->storing.arch));
	*recorder = TAKE(created);
	return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	source_destroy(recorder->source);
	vec_for_each(worker, &recorder->workers)
		stored_batch_deinit(worker);
	vec_deinit(&recorder->workers);
	recording_file_destroy(recorder->file);
	binary_set_destroy(recorder->binaries);
	free(recorder);
}

struct error *recorder_start(struct recorder *recorder)
{
	TRY(live_start(recorder->source));
	return writer_publish(recorder->file->writer);
}

static struct error *work_on_batch(void *context, unsigned number,
				   const struct timeline_batch *batch)
{
	struct recorder *recorder = context;

	return store_batch(&recorder->storing, batch, &recorder->workers.items[number]);
}

static struct error *commit_batch(void *context, unsigned number)
{
	struct recorder *recorder = context;
	struct stored_batch *batch = &recorder->workers.items[number];

	recorder->source->ledger.counts[LOSS_TRUNCATED_STACKS] += batch->counts.truncated_stacks;
	return recording_file_add(recorder->file, batch);
}

/* The recording is whole without the store, so trouble with that is only worth a word. */
static void fill_store(struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;
	struct error *error = options->store ?
				      sampled_code_store(recorder->binaries, &recorder->file->info,
							 options->store) :
				      NULL;

	if (error)
		notice(&options->notices,
		       "the build-id store was not updated (-N leaves it alone): %s",
		       error->message);
	error_destroy(error);
}

struct error *recorder_run(struct recorder *recorder)
{
	struct batch_handler handler = { work_on_batch, commit_batch, recorder };
	struct ledger *ledger = &recorder->source->ledger;
	AUTO(timeline_deinit) struct timeline timeline;

	timeline_init(&timeline, recorder->source, recorder->binaries, TIMELINE_VERBATIM);

	struct error *error = parallel_run(&timeline, (unsigned)recorder->workers.count, &handler);

	/* They are late by microseconds, and the file's rounds let its readers put them in place.
	 */
	ledger->counts[LOSS_LATE_RECORDS] = 0;
	ledger->counts[LOSS_UNDECODED_TRACES] = 0; /* they are stored, not skipped */
	error = error_first(error, recording_file_finish(recorder->file, &recorder->workers,
							 recorder->binaries));
	TRY(error_first(error, ledger_read_binaries(ledger, recorder->binaries)));
	fill_store(recorder);
	return NULL;
}

struct recorder_summary recorder_summarise(const struct recorder *recorder)
{
	return (struct recorder_summary){
		.info = &recorder->file->info,
		.ledger = &recorder->source->ledger,
		.samples = recorder->file->samples,
		.trace = recorder->file->trace,
		.trace_size = recorder->file->trace_size,
		.file_size = writer_size(recorder->file->writer),
	};
}
