#include "commands/inject/injector.h"

#include "commands/inject/build_ids.h"
#include "commands/inject/jit_code.h"
#include "commands/inject/sleeps.h"
#include "pipeline/record/sampled_code.h"
#include "pipeline/stages/deferred_chains.h"

#include <inttypes.h>

struct injector {
	const struct inject_options *options;
	struct recording_copy copy;
	struct build_id_finder ids;
	struct jit_code jit;
	struct sleeps sleeps;
	bool adds_all_ids;
	uint64_t trace_pieces;
};

static void injector_deinit(struct injector *injector)
{
	sleeps_deinit(&injector->sleeps);
	jit_code_deinit(&injector->jit);
	build_id_finder_deinit(&injector->ids);
	recording_copy_deinit(&injector->copy);
}

/* Mappings and names stay, since the decoded samples need them, and so does all word of losses. */
static bool is_stripped(const struct sequence_item *item)
{
	if (item->event)
		return item->event->decoded == NOT_DECODED;
	return record_is_switch(item->record.bytes) ||
	       record_type(item->record.bytes) == PERF_RECORD_ITRACE_START;
}

static struct error *take(struct injector *injector, const struct sequence_item *item)
{
	const struct inject_options *options = injector->options;
	const struct record *record = &item->record;
	bool is_used_up = false;

	injector->trace_pieces += record_type(record->bytes) == RECORD_AUXTRACE;
	if (options->strips && is_stripped(item))
		return NULL;
	if (injector->adds_all_ids)
		TRY(build_id_finder_see_mapping(&injector->ids, record));
	else if (options->adds_hit_ids && item->event)
		TRY(build_id_finder_see_sample(&injector->ids, item));
	if (options->converts_jitdumps)
		TRY(jit_code_see(&injector->jit, record, &is_used_up));
	if (options->joins_sleeps && item->event)
		TRY(sleeps_see(&injector->sleeps, record, &injector->copy, &is_used_up));
	return is_used_up ? NULL : recording_copy_add(&injector->copy, record);
}

static struct error *take_all(struct injector *injector, struct sequencer *sequencer)
{
	AUTO(sequence_batch_deinit) struct sequence_batch batch = { 0 };

	do {
		TRY(sequencer_next(sequencer, &batch));
		vec_for_each(item, &batch.items)
			TRY(take(injector, item));
		TRY(recording_copy_flush(&injector->copy));
	} while (batch.items.count);
	return NULL;
}

static void tell_shortfalls(const struct injector *injector)
{
	const struct notice_sink *notices = &injector->options->notices;
	const struct sleeps *sleeps = &injector->sleeps;

	if (injector->options->converts_jitdumps && !injector->jit.logs.count)
		notice(notices,
		       "no process in the recording wrote a jitdump, so --jit did nothing");
	if (injector->jit.unread_logs)
		notice(notices,
		       "%" PRIu64
		       " of %zu jitdumps are missing or have changed, and their functions "
		       "got no files",
		       injector->jit.unread_logs, injector->jit.logs.count);
	if (injector->options->joins_sleeps && !sleeps->joined && !sleeps->unjoined)
		notice(notices,
		       "the recording has no sched_stat samples; the kernel makes them only "
		       "while the sysctl kernel.sched_schedstats is 1");
	if (sleeps->unjoined)
		notice(notices,
		       "%" PRIu64 " of %" PRIu64 " sleeps are left out, because the switch that "
		       "began them was not recorded",
		       sleeps->unjoined, sleeps->joined + sleeps->unjoined);
}

static struct error *check_copyable(struct source *source)
{
	if (perfdata_extent(source).is_swapped)
		return error_failed("it has the other byte order, and can be copied only on a "
				    "machine that has that one");
	if (source->info.symbols.by_path.count)
		return error_failed("its functions' names are in simpleperf's own sections, and "
				    "would be lost; kymo's other commands read it as it is");
	return NULL;
}

/* Whether code may have run that its samples do not show. */
static bool hides_hits(const struct sequencer *sequencer)
{
	const struct recording_info *info = &sequencer->source->info;

	return (info->trace.kind && !sequencer->traces) ||
	       event_table_any(&info->events, event_defers_chains);
}

struct error *inject(struct session *session, const struct inject_options *options,
		     uint64_t *samples)
{
	AUTO(injector_deinit) struct injector injector = { .options = options };
	struct sequencer *sequencer = session_sequencer(session);
	struct binary_set *binaries = sequencer->machine.binaries;
	struct source *source = session_source(session);
	uint64_t *losses = source->ledger.counts;
	bool adds_ids = options->adds_hit_ids || options->adds_all_ids;

	TRY(check_copyable(source));
	/* A pipe's reader needs the id with the mapping, when no one knows if samples will come. */
	injector.adds_all_ids =
		options->adds_all_ids ||
		(adds_ids && (hides_hits(sequencer) || destination_is_stream(options->output)));
	if (adds_ids)
		TRY(build_id_finder_init(&injector.ids, session));
	if (options->joins_sleeps)
		TRY(sleeps_init(&injector.sleeps, &source->info.events,
				session_tracing_data(session)));
	injector.jit = (struct jit_code){ &injector.copy, binaries, options->search->root };
	TRY(recording_copy_init(&injector.copy, source, options->output));
	TRY(take_all(&injector, sequencer));

	/* The pieces have been copied, and so are not lost. */
	losses[LOSS_UNDECODED_TRACES] -= MIN(injector.trace_pieces, losses[LOSS_UNDECODED_TRACES]);
	losses[LOSS_UNTIMED_JITDUMPS] =
		injector.jit.files ? sequencer->machine.untimed_jitdumps : 0;
	TRY(recording_copy_finish(&injector.copy));
	tell_shortfalls(&injector);
	*samples = injector.copy.samples;
	if (!adds_ids || !options->search->store)
		return NULL;

	struct error *error = sampled_code_store(binaries, &source->info, options->search->store);

	if (error)
		notice(&options->notices, "the binaries are not in the build-id store: %s",
		       error->message);
	return error_tolerate(error);
}
