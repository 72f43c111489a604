#include "pipeline/session_state.h"

#include "base/workers.h"
#include "perfdata/kcore_directory.h"
#include "perfdata/reader.h"

#include <sys/utsname.h>

static void compare_with_host(const struct recording_info *info, struct search_paths *search)
{
	struct utsname host = { 0 };

	uname(&host);
	search->unnamed_kernel = !info->os_release;
	search->other_kernel = info->os_release && strcmp(host.release, info->os_release) != 0;
	search->other_machine = search->other_kernel ||
				(info->hostname && strcmp(host.nodename, info->hostname) != 0);
}

/* The oldest recordings and some pipes do not name their architecture. */
static const struct arch *arch_of(const struct recording_info *info)
{
	if (info->arch)
		return arch_by_name(info->arch);
	vec_for_each(event, &info->events.events) {
		if ((*event)->attr.sample_regs_user)
			return (*event)->attr.sample_regs_user & BIT(arch_aarch64.pc) ?
				       &arch_aarch64 :
				       &arch_x86_64;
	}
	return NULL;
}

static size_t worker_count(const struct session_options *options, const struct recording_info *info)
{
	if (options->mode == SEQUENCE_VERBATIM && info->trace.kind)
		return 1; /* the text of one piece may be too large to keep until it is its turn */
	return MIN(options->workers ?: workers_available(), WORKERS_MAX);
}

/* Only those that the recording needs, since each costs a little for every record. */
static struct error *add_stages(struct session *session)
{
	const struct event_table *events = &session->source->info.events;
	bool is_verbatim = session->options->mode == SEQUENCE_VERBATIM;

	if (!is_verbatim)
		TRY(wait_samples_init(&session->waits, session->source));
	session->waits.with_wakers = session->options->shows_wakers;
	if (session->waits.with_wakers && !session->waits.waits.wakers.event)
		return error_failed(
			"the recording has no wakers; make it with 'kymo record --wakers'");
	if (session->waits.wall_time)
		sequencer_add_stage(&session->sequencer, &session->waits.stage);
	if (!is_verbatim && event_table_any(events, event_defers_chains)) {
		deferred_chains_init(&session->deferred);
		sequencer_add_stage(&session->sequencer, &session->deferred.stage);
	}
	if (event_table_any(events, event_reads_counters)) {
		counter_groups_init(&session->groups, session->source, is_verbatim);
		sequencer_add_stage(&session->sequencer, &session->groups.stage);
	}
	if (!is_verbatim && session->options->divides_by_parallelism) {
		TRY(parallelism_init(&session->parallelism, events));
		sequencer_add_stage(&session->sequencer, &session->parallelism.stage);
	}
	return NULL;
}

static bool has_cpus(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_CPU);
}

/* It has its options, its source and its binaries. */
static struct error *prepare(struct session *session)
{
	const struct session_options *options = session->options;
	const struct recording_info *info = &session->source->info;

	session->arch = arch_of(info);
	session->source->progress = options->progress;
	TRY(tracing_data_decode(buffer_bytes(&info->tracing_data), &session->tracing_data));
	sequencer_init(&session->sequencer, session->source, session->binaries);
	session->sequencer.names_all_records = options->mode == SEQUENCE_EVERYTHING;
	session->sequencer.machine.reads_jitdumps = !session->is_live;
	TRY(add_stages(session));
	if (options->filter.cpus.count && !info->trace.kind &&
	    !event_table_any(&info->events, has_cpus))
		return error_failed("the samples of %s do not say which CPU they are from; record "
				    "with --sample-cpu",
				    options->path);
	if (options->filter.time)
		TRY(time_filter_parse(options->filter.time, info, &session->times));
	TRY(vec_extend_to(&session->workers, worker_count(options, info)));
	vec_for_each(worker, &session->workers) {
		TRY(resolver_init(&worker->resolver, sampling_hardware_of(info, session->arch)));
		worker->resolver.binaries = session->binaries;
		worker->resolver.runtimes = session->runtimes;
		worker->resolver.view = options->runtime_view;
	}
	return NULL;
}

struct error *session_open(const struct session_options *options, struct session **session)
{
	OWNED(session) *opened = calloc(1, sizeof(*opened));
	struct search_paths search = options->search;

	TRY_ALLOC(opened);
	opened->options = options;
	TRY(error_context((options->copies_records ? perfdata_open_copying :
						     perfdata_open)(options->path, &opened->source),
			  "%s", options->path));

	const struct recording_info *info = &opened->source->info;

	compare_with_host(info, &search);
	search.kernel_copy = kcore_directory_find(options->path, &opened->kernel_copy);
	search.recorded_by = file_modification_time(options->path);
	TRY(binary_set_create(&search, &info->symbols, &opened->binaries));
	TRY(prepare(opened));
	if (call_filter_is_given(&options->filter.calls))
		TRY(error_context(slow_calls_find(options, &opened->stays, &opened->source->ledger),
				  "%s", options->path));
	if (options->weight)
		TRY(error_context(field_weights_find(&opened->weights, options->weight,
						     &opened->tracing_data, &info->events),
				  "%s", options->path));
	TRY(trace_decoder_create(&options->decoding, opened->source, opened->binaries,
				 session_workers(opened), &opened->sequencer.traces));
	*session = TAKE(opened);
	return NULL;
}

struct error *session_open_live(const struct session_options *options, struct source *source,
				struct binary_set *binaries, struct runtimes *runtimes,
				struct session **session)
{
	OWNED(session) *opened = calloc(1, sizeof(*opened));

	TRY_ALLOC(opened);
	*opened = (struct session){ .options = options,
				    .source = source,
				    .is_live = true,
				    .binaries = binaries,
				    .runtimes = runtimes };
	TRY(prepare(opened));
	*session = TAKE(opened);
	return NULL;
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	vec_for_each(worker, &session->workers) {
		resolver_deinit(&worker->resolver);
		vec_deinit(&worker->totals);
		vec_deinit(&worker->verdicts);
		vec_deinit(&worker->waker.stack);
		frame_description_deinit(&worker->description);
		trace_printer_destroy(worker->printer);
	}
	vec_deinit(&session->workers);
	vec_deinit(&session->times);
	vec_deinit(&session->stays);
	vec_deinit(&session->weights);
	tracing_data_deinit(&session->tracing_data);
	trace_decoder_destroy(session->sequencer.traces);
	sequencer_deinit(&session->sequencer);
	wait_samples_deinit(&session->waits);
	deferred_chains_deinit(&session->deferred);
	parallelism_deinit(&session->parallelism);
	counter_groups_deinit(&session->groups);
	if (!session->is_live) {
		binary_set_destroy(session->binaries);
		source_destroy(session->source);
	}
	free(session);
}

bool session_has_languages(const struct session *session)
{
	return binary_set_has_languages(session->binaries);
}

struct source *session_source(struct session *session)
{
	return session->source;
}

const struct arch *session_arch(const struct session *session)
{
	return session->arch;
}

unsigned session_workers(const struct session *session)
{
	return (unsigned)session->workers.count;
}

struct frame_table *session_frames(struct session *session, unsigned worker)
{
	return &session->workers.items[worker].resolver.frames;
}

struct sequencer *session_sequencer(struct session *session)
{
	return &session->sequencer;
}

void session_forget_frames(struct session *session, bool binaries_changed)
{
	vec_for_each(worker, &session->workers) {
		resolver_forget(&worker->resolver, binaries_changed);
		worker->verdicts.count = worker->prefetched_frames = 0;
	}
}

/* A kernel_namer. A tracepoint that goes without a name for lack of memory is no great loss. */
static const char *name_kernel_function(void *context, uint64_t *address)
{
	const struct session_worker *worker = context;
	struct binary *binary =
		address_space_find(worker->printed_sample->thread->kernel, *address).mapping.binary;
	struct symbol_match match = { 0 };

	if (binary)
		error_destroy(binary_symbol_at_offset(binary, *address, &match));
	*address = match.name ? match.start : *address;
	return match.name;
}

struct error *session_trace_printer(struct session *session, unsigned number,
				    const struct sample *sample, struct trace_printer **printer)
{
	struct session_worker *worker = &session->workers.items[number];

	if (!worker->printer)
		TRY(trace_printer_create(&session->tracing_data, name_kernel_function, worker,
					 &worker->printer));
	worker->printed_sample = sample;
	*printer = worker->printer;
	return NULL;
}

const char *session_cgroup_path(const struct session *session, uint64_t id)
{
	return map_get_pointer(&session->sequencer.machine.cgroups, id);
}

const struct tracing_data *session_tracing_data(const struct session *session)
{
	return &session->tracing_data;
}
