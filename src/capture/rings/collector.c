#include "capture/rings/collector.h"

#include "abi/sample.h"
#include "abi/totals.h"
#include "base/clock.h"
#include "base/workers.h"
#include "capture/procfs/sleepers.h"

/* A pass gets a further thread for every so many rings that are worth starting one for. */
#define RINGS_PER_THREAD 16
#define BUSY_RING_BYTES (64 * KIB)
/* Waking the reader, and its write to the file, cost as much as a dozen samples with stacks. */
#define HELD_BYTES (1 * MIB)
#define HELD_RECORDS 128 /* in a flood, larger portions make small rings overflow */
#define HELD_NS (20 * NS_PER_MS)
#define BEGINNING_INTERVAL_US 1000
#define DRAIN_INTERVAL_NS (DRAIN_INTERVAL_MS * NS_PER_MS)

static struct error *note_pending(struct collector *collector, struct ring *ring)
{
	size_t used = ring->control && !ring->overwrites ? ring_used(ring) : 0;

	if (!used)
		return NULL;
	collector->was_crowded |= used >= ring->size / 2;
	collector->busy_rings += used >= BUSY_RING_BYTES;
	return vec_push(&collector->pending, ring);
}

static void note_mapping_loss(struct collector *collector)
{
	collector->mapping_losses += !collector->remapping.is_needed;
	collector->remapping.is_needed = true;
}

/*
 * Judges by how full the rings were, where the kernel's count of lost records cannot tell. There is
 * none before Linux 6.0. With shared tracking it includes samples, and a ring that has no room for
 * a stack may still have room for every mapping.
 */
static void suspect_mapping_loss(struct collector *collector)
{
	const struct event_set *events = collector->events;

	if (!events->shares_tracking && (collector->plan->tracking.read_format & PERF_FORMAT_LOST))
		return;
	for (size_t i = 0; i < events->rings.count; i += events->shares_tracking ? 1 : 2) {
		struct ring *ring = &events->rings.items[i].ring;

		if (ring->peak + MIN(PATH_MAX, ring->size / 4) > ring->size)
			note_mapping_loss(collector);
		ring->peak = 0;
	}
}

static struct error *drain_pass(struct collector *collector)
{
	collector->pending.count = collector->busy_rings = 0;
	vec_for_each(ring, &collector->events->rings)
		TRY(note_pending(collector, &ring->ring));
	for (size_t i = 0; i < collector->events->rings.count; i += 2) {
		const struct ring *tracking = &collector->events->rings.items[i].ring;

		collector->is_urgent |= tracking->control && ring_used(tracking);
	}
	vec_for_each(trace, &collector->events->traces)
		TRY(note_pending(collector, &trace->ring));
	TRY(drain_rings(&collector->drain, &collector->pending,
			MIN(1 + collector->busy_rings / RINGS_PER_THREAD, WORKERS_MAX)));
	suspect_mapping_loss(collector);
	return NULL;
}

/* The kernel also counts samples as lost that it dropped for reasons other than a full ring. */
static bool has_had_room(const struct event_set *events, const struct descriptor *descriptor)
{
	for (size_t i = 1; i < events->rings.count; i += 2) {
		const struct ring *samples = &events->rings.items[i].ring;

		if (samples->control && !ring_has_had_room(samples))
			return false;
	}
	return descriptor->role == ROLE_SAMPLING && !events->traces.count;
}

/* A LOST record waits for a later one to carry it, so the events' own counts are passed on too. */
static struct error *add_loss_totals(struct collector *collector)
{
	AUTO(buffer_deinit) struct buffer records = { 0 };
	const struct perf_event_attr *attr = &collector->drain.events->events.items[0]->attr;

	collector->was_crowded = false;

	vec_for_each(descriptor, &collector->events->descriptors) {
		uint64_t lost = descriptor_read(descriptor, collector->plan).lost;

		if (lost <= descriptor->known_losses)
			continue;
		if (descriptor->event == TRACKING_EVENT)
			note_mapping_loss(collector);

		lost_samples_encode(attr, &(struct record_stamp){ .id = descriptor->id },
				    lost - descriptor->known_losses,
				    has_had_room(collector->events, descriptor), &records);
		descriptor->known_losses = lost;
	}
	return drain_add(&collector->drain, &records);
}

static struct error *add_totals(struct collector *collector)
{
	const struct event_table *events = collector->drain.events;
	AUTO(buffer_deinit) struct buffer records = { 0 };
	AUTO_FREE u64_vec totals = { 0 };

	TRY(vec_extend_to(&totals, collector->plan->events.count));
	vec_for_each(descriptor, &collector->events->descriptors) {
		if (descriptor->role == ROLE_SAMPLING)
			totals.items[descriptor->event] +=
				descriptor_read(descriptor, collector->plan).value;
	}
	for (size_t i = 0; i < totals.count; i++) {
		if (events->events.items[i]->ids.count)
			total_encode(events->events.items[i], collector->drain.newest_time,
				     totals.items[i], &records);
	}
	return drain_add(&collector->drain, &records);
}

/* Says whether `interval` has passed since `*last`, and then starts it again. */
static bool is_due(uint64_t *last, uint64_t interval)
{
	uint64_t now = monotonic_ns();

	if (now - *last < interval)
		return false;
	*last = now;
	return true;
}

/* A process can ask systemd or a container runtime for a cgroup of its own. */
static void follow_escapes(struct collector *collector)
{
	if (!collector->plan->uses_cgroup || collector->has_left_cgroup ||
	    !is_due(&collector->cgroup_checked_at, DRAIN_INTERVAL_NS / 2) ||
	    !time_counters_notice_escape(&collector->time_counters))
		return;
	event_set_leave_cgroup(collector->events, collector->is_paused);
	collector->has_left_cgroup = collector->remapping.is_needed = true;
}

static struct error *add_heartbeat(struct collector *collector, bool is_last)
{
	AUTO(buffer_deinit) struct buffer record = { 0 };

	heartbeat_encode(&collector->heartbeat, is_last, &record);
	return drain_add(&collector->drain, &record);
}

static struct error *add_sleepers(struct collector *collector)
{
	AUTO(buffer_deinit) struct buffer records = { 0 };
	AUTO_FREE u32_vec threads = { 0 };

	TRY(sleepers_list(collector->wakeups.target, &threads));
	vec_for_each(tid, &threads) {
		records.size = 0;
		TRY(sleeper_describe(collector->heartbeat.switches, *tid,
				     collector->heartbeat.last_time, &records));
		TRY(drain_add(&collector->drain, &records));
		TRY(drain_pass(collector));
	}
	return NULL;
}

/* A few samples wait for the next round. News of threads does not, since they may soon be gone. */
static struct error *hand_over(struct collector *collector, uint64_t horizon)
{
	uint64_t now = monotonic_ns();

	if (!collector->is_urgent && !collector->wakeups.hurried_rounds &&
	    collector->drain.records.count < HELD_RECORDS && collector->drain.bytes < HELD_BYTES &&
	    now - collector->handed_over_at < HELD_NS)
		return NULL;
	collector->is_urgent = false;
	collector->handed_over_at = now;
	return ring_queue_give(&collector->queue, &collector->drain, horizon);
}

/* Whatever led to a record of the first pass is in some ring by the time of the second. */
static struct error *drain_round(struct collector *collector, bool is_last)
{
	TRY(drain_pass(collector));

	/* Samples that are read only at the end may be older than anything. */
	uint64_t horizon = collector->sampling->overwrites ? 0 : collector->drain.newest_time;

	/* Here, so that a pipe has each piece of trace before the switch that ends it. */
	TRY(is_last ? aux_drain_finish(&collector->aux) : aux_drain_empty(&collector->aux));
	TRY(drain_pass(collector));
	if (collector->was_crowded && is_due(&collector->losses_read_at, DRAIN_INTERVAL_NS))
		TRY(add_loss_totals(collector));
	if (collector->sampling->with_running_totals &&
	    is_due(&collector->totals_read_at, NS_PER_SECOND))
		TRY(add_totals(collector));
	if (is_due(&collector->trimmed_at, NS_PER_SECOND)) {
		drain_trim(&collector->drain);
		ring_queue_trim(&collector->queue);
	}
	TRY(remapping_run(&collector->remapping, collector->wakeups.target, &collector->drain));
	return hand_over(collector, horizon);
}

static void set_paused(struct collector *collector, bool is_paused)
{
	collector->is_paused = is_paused;
	if (is_paused)
		event_set_pause(collector->events);
	else
		event_set_enable(collector->events, ROLE_SAMPLING);
}

/* A snapshot would start a tracer that is paused. */
static struct error *take_snapshot(struct collector *collector)
{
	if (collector->is_paused || !collector->plan->trace.snapshots.is_given)
		return NULL;
	collector->is_urgent = true;
	return aux_drain_snapshot(&collector->aux);
}

static struct error *obey(struct collector *collector, struct wakeup *wakeup)
{
	struct control *control = collector->sampling->control;
	enum control_command command = control_take(control);

	if (command == CONTROL_ENABLE || command == CONTROL_DISABLE || command == CONTROL_STOP)
		set_paused(collector, command != CONTROL_ENABLE);
	if (command == CONTROL_SNAPSHOT)
		TRY(take_snapshot(collector));
	wakeup->is_last |= command == CONTROL_STOP;
	if (command)
		control_acknowledge(control);
	return NULL;
}

static struct error *respond(struct collector *collector, struct wakeup wakeup)
{
	if (wakeup.ends_delay)
		set_paused(collector, false);
	if (wakeup.wants_snapshot)
		TRY(take_snapshot(collector));
	if (collector->heartbeat.switches)
		TRY(add_heartbeat(collector, wakeup.is_last));
	if (wakeup.is_last)
		event_set_disable(collector->events);
	else
		follow_escapes(collector);
	return drain_round(collector, wakeup.is_last);
}

static struct error *drain_until_over(struct collector *collector)
{
	if (collector->heartbeat.switches)
		TRY(add_sleepers(collector));
	for (struct wakeup wakeup = { 0 }; !wakeup.is_last;) {
		TRY(wakeups_wait(&collector->wakeups, &wakeup));
		if (wakeup.has_command)
			TRY(obey(collector, &wakeup));
		TRY(respond(collector, wakeup));
	}
	vec_for_each(ring, &collector->events->rings) {
		if (ring->ring.overwrites)
			TRY(drain_ring(&collector->drain, &ring->ring));
	}
	TRY(add_loss_totals(collector));
	if (collector->sampling->with_totals)
		TRY(add_totals(collector));
	return ring_queue_give(&collector->queue, &collector->drain, collector->drain.newest_time);
}

static void *run(void *context)
{
	struct collector *collector = context;

	thread_make_prompt();
	ring_queue_finish(&collector->queue, drain_until_over(collector));
	return NULL;
}

struct beginning {
	struct collector *collector;
	record_maker *make;
	void *context;
	struct buffer *records;
	atomic_bool is_made;
};

static struct error *make_or_drain(void *context, unsigned worker)
{
	struct beginning *beginning = context;

	if (worker == 0) {
		struct error *error = beginning->make(beginning->context, beginning->records);

		beginning->is_made = true;
		return error;
	}
	for (; !beginning->is_made; usleep(BEGINNING_INTERVAL_US))
		TRY(drain_pass(beginning->collector));
	return NULL;
}

struct error *collector_begin_with(struct collector *collector, record_maker *make, void *context)
{
	AUTO(buffer_deinit) struct buffer first = { 0 };
	AUTO(record_list_deinit) record_list later = { 0 };
	struct drain *drain = &collector->drain;

	TRY(workers_run(2, make_or_drain, &(struct beginning){ collector, make, context, &first }));
	SWAP(later, drain->records);
	TRY(drain_add(drain, &first));
	TRY(vec_append(&drain->records, later.items, later.count));
	later.count = 0;
	return NULL;
}

struct error *collector_start(struct collector *collector)
{
	int errnum = thread_start(&collector->thread, run, collector);

	collector->has_thread = !errnum;
	return errnum ? error_system(errnum, "cannot start a thread") : NULL;
}

void collector_deinit(struct collector *collector)
{
	if (collector->has_thread) {
		wakeups_abort(&collector->wakeups);
		ring_queue_abandon(&collector->queue);
		pthread_join(collector->thread, NULL);
	}
	ring_queue_deinit(&collector->queue);
	wakeups_deinit(&collector->wakeups);
	time_counters_close(&collector->time_counters);
	drain_deinit(&collector->drain);
	vec_deinit(&collector->pending);
}
