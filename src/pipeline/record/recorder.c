#include "pipeline/record/recorder.h"

#include "base/workers.h"
#include "capture/procfs/host.h"
#include "capture/rings/live_source.h"
#include "perfdata/kcore_directory.h"
#include "pipeline/parallel.h"
#include "pipeline/record/arguments.h"
#include "pipeline/record/machine_records.h"
#include "pipeline/record/ongoing_waits.h"
#include "pipeline/record/own_samples.h"
#include "pipeline/record/rebasing.h"
#include "pipeline/record/recording_file.h"
#include "pipeline/record/running_time.h"
#include "pipeline/record/sampled_code.h"
#include "pipeline/record/strangers.h"
#include "pipeline/record/unsampled.h"
#include "pipeline/stages/counter_groups.h"
#include "pipeline/stages/new_kernel_code.h"
#include "pipeline/sweeper.h"
#include "symbols/kernel_code.h"

#include <inttypes.h>
#include <sys/eventfd.h>

/* One thread unwinds some 200,000 samples a second, so few are needed. */
#define CPUS_PER_WORKER 16

struct recorder {
	const struct recorder_options *options;
	struct notice_keeper notices; /* for those that bear on what is recorded */
	struct sweeper sweeper;
	struct source *source;
	struct recording_file *file;
	struct storing storing;
	stored_batches workers;
	struct strangers strangers;
	struct running_time running;
	struct accounts accounts;
	struct argument_collector arguments;
	struct own_samples own_samples;
	struct counter_groups groups;
	struct new_kernel_code kernel_code;
	struct host_times host_times; /* when `file` began */
	bool is_full;
	uint64_t mapping_losses; /* in earlier files */

	struct file_series series;
	struct rebasing rebasing;
	struct ongoing_waits waits;
	struct {
		uint64_t files;
		uint64_t samples;
		uint64_t size;
	} earlier; /* than `file` */
};

static struct error *check_switching(const struct recorder_options *options)
{
	if (options->names_by_time && destination_is_stream(options->path))
		return error_usage("--timestamp-filename needs a regular file; name one with -o");
	if (!options->switching.trigger)
		return NULL;
	if (destination_is_stream(options->path))
		return error_usage(
			"--switch-output needs a regular file, and not a pipe; name one with -o");
	if (options->sampling.overwrites)
		return error_usage("--switch-output cannot go with --overwrite; --switch-max-files "
				   "keeps only the newest files");
	return NULL;
}

static struct error *check_kernel_code(const struct recorder_options *options)
{
	if (!options->keeps_kernel_code)
		return NULL;
	if (destination_is_stream(options->path))
		return error_usage(
			"--kcore makes a directory, and cannot write to a pipe; name one with -o");
	if (options->switching.trigger || options->names_by_time)
		return error_usage(
			"--kcore cannot go with --switch-output or --timestamp-filename");
	return error_context(kernel_code_check(), "--kcore");
}

static struct error *see_mapping(void *context, const struct mmap_record *mmap)
{
	struct recorder *recorder = context;

	TRY(argument_collector_see(&recorder->arguments, mmap));
	return sweeper_hold_binary(&recorder->sweeper, mmap);
}

struct error *recorder_create(const struct recorder_options *options, struct recorder **recorder)
{
	OWNED(recorder) *created = calloc(1, sizeof(*created));
	struct live_options live = {
		.target = options->target,
		.sampling = &options->sampling,

		.stop_fd = options->stop_fd,
		.on_mapping = see_mapping,
	};

	TRY_ALLOC(created);
	created->options = options;
	created->notices = (struct notice_keeper){ options->kept_notices, options->notices };
	live.notices = notice_keeper_sink(&created->notices);
	live.context = created;
	TRY(check_switching(options));
	TRY(check_kernel_code(options));
	TRY(sweeper_init(&created->sweeper, &(struct search_paths){ .guests = options->guests }));
	TRY(live_open(&live, options->events, &created->source));
	if (!options->omits_arguments && target_is_workload(options->target))
		argument_collector_init(&created->arguments, &created->source->info.events);
	TRY(recording_file_create(options, options->path, created->source, &created->file));
	if (options->switching.trigger && created->file->trace)
		return error_usage("--switch-output cannot cut the hardware trace of %s; -S keeps "
				   "its end at each signal",
				   created->file->trace->name);
	created->storing =
		(struct storing){ created->source, &created->file->info.events,
				  arch_by_name(created->file->info.arch),
				  options->sampling.with_waits, options->sampling.sides };
	TRY(vec_extend_to(&created->workers, (size_t)1 + workers_available() / CPUS_PER_WORKER));
	/* Raw stacks are unwound when they are read, and the runtimes are gone by then. */
	if (!options->sampling.omits_runtime_frames && !options->keeps_stacks)
		TRY(runtimes_create(created->source, options->target, created->sweeper.binaries,
				    options->notices, &created->sweeper.runtimes));
	vec_for_each(worker, &created->workers) {
		TRY(resolver_init(&worker->resolver, sampling_hardware_of(&created->file->info,
									  created->storing.arch)));
		worker->resolver.binaries = created->sweeper.binaries;
		worker->resolver.runtimes = created->sweeper.runtimes;
		worker->resolver.view = RUNTIME_VIEW_BY_IP;
	}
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
	file_series_deinit(&recorder->series);
	rebasing_deinit(&recorder->rebasing);
	ongoing_waits_deinit(&recorder->waits);
	running_time_deinit(&recorder->running);
	argument_collector_deinit(&recorder->arguments);
	accounts_deinit(&recorder->accounts);
	counter_groups_deinit(&recorder->groups);
	new_kernel_code_deinit(&recorder->kernel_code);
	sweeper_deinit(&recorder->sweeper);
	free(recorder);
}

static struct error *publish_file(struct recorder *recorder)
{
	AUTO(buffer_deinit) struct buffer records = { 0 };

	if (recorder->options->sampling.sides.guest) {
		guest_kernel_encode(&recorder->storing.stored->events.items[0]->attr, &records);
		TRY(writer_add_round(recorder->file->writer, &records));
	}
	return writer_publish(recorder->file->writer);
}

struct error *recorder_start(struct recorder *recorder)
{
	recorder->host_times = host_times_read();
	new_kernel_code_init(&recorder->kernel_code, recorder->options->target);
	TRY(live_start(recorder->source));
	TRY(publish_file(recorder));
	file_series_init(&recorder->series, &recorder->options->switching,
			 writer_path(recorder->file->writer));
	return NULL;
}

static struct error *work_on_batch(void *context, unsigned number,
				   const struct sequence_batch *batch)
{
	struct recorder *recorder = context;

	return store_batch(&recorder->storing, batch, &recorder->workers.items[number]);
}

/* What has been sampled meanwhile is still written. */
static void check_size(struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;

	if (!options->max_size || recorder->is_full ||
	    recorder->earlier.size + writer_size(recorder->file->writer) < options->max_size)
		return;
	recorder->is_full = true;
	eventfd_write(options->stop_fd, 1);
}

static struct error *commit_batch(void *context, unsigned number)
{
	struct recorder *recorder = context;
	struct stored_batch *batch = &recorder->workers.items[number];

	ledger_take_truncations(&recorder->source->ledger, &batch->counts.truncations);
	if (recorder->options->switching.trigger)
		TRY(rebasing_apply(&recorder->rebasing, recorder->storing.stored, &batch->records));
	TRY(recording_file_add(recorder->file, batch));
	check_size(recorder);
	return NULL;
}

/* The recording is whole without the store, so trouble with that is only worth a word. */
static void fill_store(struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;
	struct error *error = options->store ?
				      sampled_code_store(recorder->sweeper.binaries,
							 &recorder->file->info, options->store) :
				      NULL;

	if (error)
		notice(&options->notices,
		       "the build-id store was not updated (-N leaves it alone): %s",
		       error->message);
	error_destroy(error);
}

static struct error *read_stretch(struct recorder *recorder, struct sequencer *sequencer)
{
	struct batch_handler handler = { work_on_batch, commit_batch, recorder };

	return parallel_run(sequencer, (unsigned)recorder->workers.count, &handler);
}

/* For a loss that no record tells of. */
static struct error *note_loss(struct recorder *recorder, enum loss loss, uint64_t count)
{
	struct recording_info *info = &recorder->file->info;

	if (!count)
		return NULL;
	recorder->source->ledger.counts[loss] += count;
	return recording_info_add_note(info, &info->late_notes,
				       (struct note){ loss_describe(loss)->key, count, "" });
}

static struct error *note_mapping_losses(struct recorder *recorder)
{
	uint64_t count = live_mapping_losses(recorder->source) - recorder->mapping_losses;

	recorder->mapping_losses += count;
	return note_loss(recorder, LOSS_MAPPINGS, count);
}

static struct error *note_causes(struct recorder *recorder, bool is_last)
{
	struct notice_sink notices = notice_keeper_sink(&recorder->notices);
	struct recording_info *info = &recorder->file->info;
	const struct ledger *ledger = &recorder->source->ledger;

	if (is_last && recorder->is_full)
		notice(&notices, "recording stopped early, at the size that --max-size gave");
	if (is_last)
		live_explain_losses(recorder->source, &notices);
	if (!ledger_blames_ring_limit(ledger))
		return NULL;
	return recording_info_add_note(info, &info->late_notes,
				       (struct note){ NOTE_OF_RING_LIMIT, 0, "" });
}

static struct error *add_late_notes(struct recorder *recorder, bool is_last)
{
	const struct recorder_options *options = recorder->options;
	struct recording_file *file = recorder->file;
	struct host_times now = host_times_read();
	struct unsampled_case facts = { &recorder->accounts,
					recorder->source,
					options->target,
					&options->sampling,
					!options->switching.trigger,
					host_stolen_share(recorder->host_times, now) };

	recorder->host_times = now;
	TRY(note_causes(recorder, is_last));
	TRY(recording_file_note_notices(file, options, &file->info.late_notes));
	if (recorder->sweeper.runtimes)
		TRY(runtimes_note_notices(recorder->sweeper.runtimes, &file->info));
	TRY(note_mapping_losses(recorder));
	TRY(argument_collector_note(&recorder->arguments, &file->info));
	TRY(note_loss(recorder, LOSS_RUNTIME_FRAMES,
		      runtimes_take_incomplete_stacks(recorder->sweeper.runtimes)));
	return unsampled_note(&facts, &file->info);
}

/* Finishes the file even after `failure`, which it passes on. */
static struct error *finish_file(struct recorder *recorder, bool is_last, struct error *failure)
{
	struct recording_file *file = recorder->file;
	struct path name;

	failure = failure ?: add_late_notes(recorder, is_last);
	TRY(error_first(failure, recording_file_finish(file, &recorder->workers,
						       recorder->sweeper.binaries)));
	fill_store(recorder);
	/* The events are still open, so the kernel is patched as it was while they were recorded.
	 */
	if (recorder->options->keeps_kernel_code && !writer_is_displaced(file->writer))
		return error_context(kcore_directory_make(writer_path(file->writer)),
				     "%s is whole, but has no copy of the kernel's code",
				     writer_path(file->writer));
	if (!(recorder->options->switching.trigger || recorder->options->names_by_time) ||
	    writer_is_displaced(file->writer))
		return NULL;
	TRY(file_series_archive(&recorder->series, &name));
	notice(&recorder->options->notices, "%s is complete, with %" PRIu64 " sample%s", name.text,
	       file->samples, file->samples == 1 ? "" : "s");
	return NULL;
}

/* A file carries the names of its own frames only, so the workers start afresh. */
static struct error *forget_file(struct recorder *recorder, struct sequencer *sequencer)
{
	bool binaries_changed;

	TRY(sweeper_forget_binaries(&recorder->sweeper, &binaries_changed));
	vec_for_each(worker, &recorder->workers) {
		resolver_forget(&worker->resolver, binaries_changed);
		stored_batch_forget_file(worker);
	}
	counter_groups_deinit(&recorder->groups);
	accounts_cut(&recorder->accounts);
	TRY(ongoing_waits_cut(&recorder->waits, &sequencer->machine));
	return rebasing_cut(&recorder->rebasing, &sequencer->machine);
}

static struct error *store_machine(struct recorder *recorder, const struct machine *machine)
{
	const struct event *event = recorder->storing.stored->events.items[0];
	AUTO(buffer_deinit) struct buffer records = { 0 };
	AUTO(buffer_deinit) struct buffer stored = { 0 };

	TRY(machine_encode(machine, &event->attr, &records));
	for (size_t at = 0; at < records.size; at += record_size(records.data + at))
		store_sideband(&recorder->storing,
			       &(struct record){ .bytes = records.data + at, .event = event },
			       &stored);
	return writer_add_round(recorder->file->writer, &stored);
}

/* Follows a file that is finished. */
static struct error *start_next_file(struct recorder *recorder, struct sequencer *sequencer)
{
	OWNED(recording_file) *other = NULL;

	TRY(forget_file(recorder, sequencer));
	TRY(recording_file_create(recorder->options, recorder->series.path.text, recorder->source,
				  &other));
	SWAP(recorder->file, other);
	recorder->storing.stored = &recorder->file->info.events;
	recorder->earlier.files++;
	recorder->earlier.samples += other->samples;
	recorder->earlier.size += writer_size(other->writer);
	TRY(store_machine(recorder, &sequencer->machine));
	return publish_file(recorder);
}

static struct error *read_until_due(struct recorder *recorder, struct sequencer *sequencer)
{
	const struct recording_file *file = recorder->file;

	if (!recorder->options->switching.trigger)
		return read_stretch(recorder, sequencer);
	do {
		sequencer_resume(sequencer, file_series_next_check(&recorder->series));
		TRY(read_stretch(recorder, sequencer));
		TRY(sweeper_forget_threads(&recorder->sweeper, &sequencer->machine));
	} while (!sequencer_is_over(sequencer) &&
		 !file_series_is_due(&recorder->series, writer_size(file->writer),
				     file->samples - recorder->waits.restated_samples));
	return NULL;
}

static struct error *write_files(struct recorder *recorder, struct sequencer *sequencer)
{
	for (;;) {
		struct error *failure = read_until_due(recorder, sequencer);

		TRY(finish_file(recorder, sequencer_is_over(sequencer), failure));
		if (sequencer_is_over(sequencer))
			return NULL;
		TRY(start_next_file(recorder, sequencer));
	}
}

static struct error *add_stages(struct recorder *recorder, struct sequencer *sequencer)
{
	const struct recorder_options *options = recorder->options;
	const struct event_table *events = &recorder->source->info.events;
	const struct plan *plan = live_plan(recorder->source);
	bool can_be_detached = !target_is_system_wide(options->target) &&
			       !(plan->uses_cgroup && plan->events.count == 1);

	strangers_init(&recorder->strangers, &sequencer->machine);
	if (plan->uses_cgroup)
		sequencer_add_stage(sequencer, &recorder->strangers.stage);
	if (options->sampling.with_waits) {
		running_time_init(&recorder->running, events, &sequencer->machine,
				  plan->uses_cgroup);
		sequencer_add_stage(sequencer, &recorder->running.stage);
	}
	TRY(accounts_init(&recorder->accounts, events, &sequencer->machine,
			  can_be_detached ? notice_keeper_sink(&recorder->notices) :
					    (struct notice_sink){ 0 }));
	recorder->accounts.passes_thread_counts = options->sampling.with_thread_counts;
	sequencer_add_stage(sequencer, &recorder->accounts.stage);
	if (own_samples_init(&recorder->own_samples, &plan->events))
		sequencer_add_stage(sequencer, &recorder->own_samples.stage);
	if (options->switching.trigger && options->sampling.with_waits) {
		ongoing_waits_init(&recorder->waits, waits_event(events),
				   &recorder->source->ledger);
		TRY(waits_find_wakeups(&recorder->waits.waits, &recorder->source->info));
		sequencer_add_stage(sequencer, &recorder->waits.stage);
	}
	if (recorder->arguments.is_on)
		sequencer_add_stage(sequencer, &recorder->arguments.stage);
	counter_groups_init(&recorder->groups, recorder->source, true);
	sequencer_add_stage(sequencer, &recorder->groups.stage);
	sequencer_add_stage(sequencer, &recorder->kernel_code.stage);
	return NULL;
}

struct error *recorder_run(struct recorder *recorder)
{
	struct ledger *ledger = &recorder->source->ledger;
	AUTO(sequencer_deinit) struct sequencer sequencer;

	sequencer_init(&sequencer, recorder->source, recorder->sweeper.binaries);
	recorder->kernel_code.machine = &sequencer.machine;
	TRY(add_stages(recorder, &sequencer));

	struct error *error = write_files(recorder, &sequencer);

	/* They are late by microseconds, and the file's rounds let readers put them in place. */
	ledger->counts[LOSS_LATE_RECORDS] = 0;
	ledger->counts[LOSS_UNDECODED_TRACES] = 0; /* they are stored, not skipped */
	/* Readers count these, file by file. */
	ledger->counts[LOSS_UNENDED_WAITS] = ledger->counts[LOSS_UNSEEN_WAKEUPS] = 0;
	return error_first(error, ledger_read_binaries(ledger, recorder->sweeper.binaries));
}

struct recorder_summary recorder_summarise(const struct recorder *recorder)
{
	const struct recording_file *file = recorder->file;
	struct strategy_counts strategies = { 0 };

	vec_for_each(worker, &recorder->workers) {
		for (enum unwind_strategy i = 0; i < UNWIND_STRATEGIES; i++)
			strategies.frames[i] += worker->resolver.unwinder.counts.frames[i];
	}
	return (struct recorder_summary){
		.strategies = strategies,
		.info = &file->info,
		.ledger = &recorder->source->ledger,
		.files = recorder->earlier.files + 1,
		.samples = recorder->earlier.samples + file->samples,
		.is_displaced = writer_is_displaced(file->writer),
		.trace = file->trace,
		.trace_size = file->trace_size,
		.file_size = recorder->earlier.size + writer_size(file->writer),
	};
}
