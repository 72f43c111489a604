#include "pipeline/session_state.h"

#include "capture/rings/live_source.h"
#include "pipeline/any_order.h"
#include "pipeline/parallel.h"

#define USUAL_BREAKAGE_DIVISOR 5
/* Another core has gone through the records, so they are not in this one's cache. */
#define ITEMS_AHEAD 4
#define PREFETCHED_BYTES 320

enum verdict { VERDICT_OPEN, VERDICT_ACCEPTED, VERDICT_REFUSED };

static bool accepts_thread(const struct sample_filter *filter, const char *comm, uint32_t pid,
			   uint32_t tid)
{
	return (!filter->comms || list_contains(filter->comms, slice_of(comm))) &&
	       (!filter->pids.count || id_list_contains(&filter->pids, pid)) &&
	       (!filter->tids.count || id_list_contains(&filter->tids, tid));
}

bool session_accepts(const struct session *session, uint32_t pid, uint32_t tid, uint64_t time)
{
	const struct sample_filter *filter = &session->options->filter;
	const char *comm =
		filter->comms ? machine_thread_name(&session->sequencer.machine, tid) : NULL;

	return accepts_thread(filter, comm ?: "", pid, tid) &&
	       time_filter_accepts(&session->times, time);
}

bool session_accepts_part(const struct session *session, uint32_t pid, uint32_t tid, uint64_t begin,
			  uint64_t end, struct time_range *part)
{
	return time_filter_next_part(&session->times, begin, end, part) &&
	       session_accepts(session, pid, tid, part->first);
}

bool session_accepts_time(const struct session *session, uint64_t time)
{
	return time_filter_accepts(&session->times, time);
}

static struct error *accepts_frame(const struct sample_filter *filter,
				   struct session_worker *worker, uint32_t id, bool *accepted)
{
	const struct frame *frame = frame_table_get(&worker->resolver.frames, id);

	TRY(vec_extend_to(&worker->verdicts, (size_t)id + 1));
	if (worker->verdicts.items[id] == VERDICT_OPEN) {
		*accepted = !filter->binaries ||
			    binary_matches(frame_binary_name(frame), frame_binary_path(frame),
					   filter->binaries);
		if (*accepted && filter->symbols) {
			TRY(frame_describe(frame, DETAIL_SYMBOL, &worker->description));
			*accepted =
				symbol_matches_names(&worker->description.symbol, filter->symbols);
		}
		worker->verdicts.items[id] = *accepted ? VERDICT_ACCEPTED : VERDICT_REFUSED;
	}
	*accepted = worker->verdicts.items[id] == VERDICT_ACCEPTED;
	return NULL;
}

/* The sample has its fields, and is within the filter's time. */
static struct error *deliver(struct session *session, unsigned number,
			     const struct sequence_item *item, struct sample *sample)
{
	const struct session_options *options = session->options;
	struct session_worker *worker = &session->workers.items[number];
	bool accepted = true;

	sample->event = item->record.event;
	sample->record = &item->record;
	sample->thread = &item->thread;
	sample->wait = item->wait;
	sample->waker = item->wait && worker->waker.name ? &worker->waker : NULL;
	TRY(vec_extend_to(&worker->totals, (size_t)item->event->index + 1));
	tally_add(&worker->totals.items[item->event->index],
		  (struct tally){ 1, sample->fields.period });
	if (!accepts_thread(&options->filter, sample->thread->comm, sample->fields.pid,
			    sample->fields.tid))
		return NULL;

	TRY(resolver_resolve(&worker->resolver, options->max_depth ?: SIZE_MAX, sample));
	if (sample->ran_out_of_stack && session->is_live)
		live_heal_stack(session->source, session->arch, &sample->fields);
	if (options->filter.binaries || options->filter.symbols)
		TRY(accepts_frame(&options->filter, worker, sample->frame, &accepted));
	if (!accepted)
		return NULL;
	/* The members of a group share one stack, which is the sampling event's. */
	if (sample->is_truncated && (item->event == sample->event || item->wait))
		worker->truncations.by_cause[sample->truncation]++;
	worker->walked_chains += sample->chain_quality != CHAIN_NOT_WALKED;
	worker->broken_chains += sample->chain_quality == CHAIN_BROKEN;
	worker->accepted_samples++;
	sample->event = item->event;
	return !session->consumer->take ?
		       NULL :
		       session->consumer->take(session->consumer->context, number,
					       &worker->resolver, sample);
}

/* Each part of a wait that lies in one of the filter's ranges is a sample. */
static struct error *read_wait_between(struct session *session, unsigned number,
				       const struct sequence_item *item,
				       const struct sample_fields *fields, uint64_t begin,
				       uint64_t end)
{
	struct time_range part;

	for (uint64_t from = begin; time_filter_next_part(&session->times, from, end, &part);
	     from = part.last + 1) {
		struct sample sample = { .fields = *fields, .wait_began = part.first };

		sample.fields.period = part.last + 1 - part.first;
		sample.fields.time = time_filter_accepts(&session->times, part.last + 1) ?
					     part.last + 1 :
					     part.last;
		TRY(deliver(session, number, item, &sample));
	}
	return NULL;
}

static struct error *read_waker(struct session *session, struct session_worker *worker,
				const struct sequence_item *item, struct sample *sample)
{
	*sample = (struct sample){ &item->record, item->event, sample->fields, &item->thread };
	TRY(resolver_resolve(&worker->resolver, SIZE_MAX, sample));
	return waker_describe(&worker->waker, &worker->resolver.frames, sample,
			      waits_waker_is_interrupt(&session->waits.waits, sample->fields.raw));
}

static struct error *read_wait(struct session *session, unsigned number,
			       const struct sequence_item *item, const struct sample_fields *fields)
{
	uint64_t begin = item->record.time - item->period;
	uint64_t end = item->record.time;

	if (!call_filter_is_given(&session->options->filter.calls))
		return read_wait_between(session, number, item, fields, begin, end);
	for (const struct stay *stay;
	     begin < end && (stay = stay_after(&session->stays, fields->tid, begin)) &&
	     stay->begin < end;
	     begin = stay->end)
		TRY(read_wait_between(session, number, item, fields, MAX(begin, stay->begin),
				      MIN(end, stay->end)));
	return NULL;
}

static bool accepts_cpu(const struct sample_filter *filter, uint32_t cpu)
{
	return !filter->cpus.count || id_list_contains(&filter->cpus, cpu);
}

static bool accepts_moment(const struct session *session, const struct sample_fields *fields)
{
	return time_filter_accepts(&session->times, fields->time) &&
	       (!call_filter_is_given(&session->options->filter.calls) ||
		stays_contain(&session->stays, fields->tid, fields->time));
}

/* False if the sample has no such weight. */
static bool weigh(struct session *session, unsigned number, const struct event *event,
		  struct sample_fields *fields)
{
	if (event->index >= session->weights.count ||
	    !session->weights.items[event->index].field.size)
		return false;
	if (field_weight_apply(&session->weights.items[event->index], fields))
		return true;
	session->workers.items[number].negative_weights++;
	return false;
}

static struct error *read_sample(struct session *session, unsigned number,
				 const struct sequence_item *item)
{
	struct session_worker *worker = &session->workers.items[number];
	struct sample sample;

	if (!sample_decode(&item->record.event->attr, item->record.bytes, &sample.fields))
		return record_damaged(&item->record);
	if (item->event == session->waits.waits.wakers.event)
		return read_waker(session, worker, item, &sample);
	if (!accepts_cpu(&session->options->filter, sample.fields.cpu) ||
	    !guest_sides_accept(session->options->filter.sides, &item->event->attr,
				sample.fields.misc)) {
		worker->waker.name = NULL;
		return NULL;
	}
	if (item->wait) {
		if (!session->options->weight)
			TRY(read_wait(session, number, item, &sample.fields));
		worker->waker.name = NULL;
		return NULL;
	}
	sample.fields.period = item->period ?: sample.fields.period;
	if (!accepts_moment(session, &sample.fields) ||
	    (session->options->weight && !weigh(session, number, item->event, &sample.fields)))
		return NULL;
	return deliver(session, number, item, &sample);
}

/* Symbols will be wanted in the end. Loading them now overlaps that with the other workers'
 * reading. */
static struct error *prefetch_symbols(struct session_worker *worker, bool with_source)
{
	const struct frame_table *frames = &worker->resolver.frames;

	for (; worker->prefetched_frames < frame_table_count(frames); worker->prefetched_frames++) {
		const struct frame *frame =
			frame_table_get(frames, (uint32_t)worker->prefetched_frames);

		if (frame->binary)
			TRY(binary_prefetch(frame->binary));
		if (frame->binary && with_source)
			TRY(binary_prefetch_source(frame->binary, frame->offset));
	}
	return NULL;
}

static struct error *read_batch(void *context, unsigned worker, const struct sequence_batch *batch)
{
	struct session *session = context;
	const struct sample_consumer *consumer = session->consumer;

	vec_for_each(item, &batch->items) {
		if (vec_last(&batch->items) - item >= ITEMS_AHEAD)
			prefetch(item[ITEMS_AHEAD].record.bytes, 0, PREFETCHED_BYTES);
		if (item->event)
			TRY(read_sample(session, worker, item));
		else if (consumer->take_other &&
			 (!item->record.time ||
			  time_filter_accepts(&session->times, item->record.time)))
			TRY(consumer->take_other(consumer->context, worker, item));
	}
	return session->options->prefetches_symbols ?
		       prefetch_symbols(&session->workers.items[worker],
					session->options->prefetches_source) :
		       NULL;
}

static struct error *commit_batch(void *context, unsigned worker)
{
	const struct session *session = context;

	return session->consumer->commit(session->consumer->context, worker);
}

struct error *session_read(struct session *session, const struct sample_consumer *consumer)
{
	struct batch_handler handler = { read_batch, consumer->commit ? commit_batch : NULL,
					 session };

	session->consumer = consumer;
	if (consumer->takes_any_order && session->source->chunks.count &&
	    !sequencer_has_stages(&session->sequencer))
		return any_order_run(session->source, &session->sequencer.machine,
				     session_workers(session), &handler);
	return parallel_run(&session->sequencer, session_workers(session), &handler);
}

struct error *session_read_batch(struct session *session, const struct sample_consumer *consumer,
				 bool *is_over)
{
	AUTO(sequence_batch_deinit) struct sequence_batch batch = { 0 };

	session->consumer = consumer;
	TRY(sequencer_next(&session->sequencer, &batch));
	*is_over = !batch.items.count;
	return read_batch(session, 0, &batch);
}

struct tally session_total(const struct session *session, const struct event *event)
{
	struct tally total = { 0 };

	vec_for_each(worker, &session->workers) {
		if (event->index < worker->totals.count)
			tally_add(&total, worker->totals.items[event->index]);
	}
	return total;
}

uint64_t session_accepted_samples(const struct session *session)
{
	uint64_t count = 0;

	vec_for_each(worker, &session->workers)
		count += worker->accepted_samples;
	return count;
}

/* Some break even in a program that has frame pointers, in libc and the loader. That is no news. */
static uint64_t count_broken_chains(const struct session *session)
{
	uint64_t walked = 0;
	uint64_t broken = 0;

	vec_for_each(worker, &session->workers) {
		walked += worker->walked_chains;
		broken += worker->broken_chains;
	}
	return broken > walked / USUAL_BREAKAGE_DIVISOR ? broken : 0;
}

struct error *session_close_ledger(struct session *session, const struct ledger **ledger)
{
	struct ledger *own = &session->source->ledger;

	*ledger = own;
	if (session->options->decoding.is_off)
		own->counts[LOSS_UNDECODED_TRACES] = 0;
	vec_for_each(worker, &session->workers) {
		ledger_take_truncations(own, &worker->truncations);
		own->counts[LOSS_NEGATIVE_WEIGHTS] += worker->negative_weights;
		worker->negative_weights = 0;
	}
	own->counts[LOSS_RUNTIME_FRAMES] += runtimes_take_incomplete_stacks(session->runtimes);
	own->counts[LOSS_UNTIMED_JITDUMPS] = session->sequencer.machine.untimed_jitdumps;
	own->counts[LOSS_BROKEN_CHAINS] = count_broken_chains(session);
	return ledger_read_binaries(own, session->binaries);
}
