#include "capture/live.h"

#include "abi/off_cpu.h"
#include "abi/sample.h"
#include "base/workers.h"
#include "capture/drain.h"
#include "capture/event_set.h"
#include "capture/host.h"
#include "capture/sleepers.h"
#include "capture/snapshot.h"
#include "capture/stack_holes.h"
#include "capture/tracer.h"
#include "capture/waiting.h"
#include "tracepoint/tracing_data.h"
#include "unwind/unwinder.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <time.h>

/* The longest that a record stays in a ring, and so what a killed recorder can lose. */
#define DRAIN_INTERVAL_MS 100
#define HURRIED_INTERVAL_MS 1
#define HURRIED_ROUNDS 200
#define HEARTBEAT_NS (NS_PER_SECOND / 4)
/* Past this the rings are left to fill, and the kernel counts what it drops. */
#define QUEUE_LIMIT (256 * MIB)
/* A pass gets a further thread for every so many rings that have enough to be worth starting one.
 */
#define RINGS_PER_THREAD 16
#define BUSY_RING_BYTES (64 * KIB)

struct live {
	struct source source;
	struct live_options options;
	struct plan plan;
	struct event_set events;
	int epoll_fd;
	int abort_fd;
	int delay_fd;
	pthread_t thread;
	bool has_thread;
	atomic_int hurried_rounds;

	/* The draining thread's own. */
	struct drain drain;
	struct tracer tracer;
	ring_list pending; /* those that are not empty, */
	unsigned busy_rings; /* and how many of them have much */
	bool was_crowded; /* some ring has been so full that it may have dropped records */
	uint64_t losses_read_at;
	size_t watched_descriptors;
	const struct event *switches; /* of an off-CPU recording; otherwise NULL */
	uint64_t last_heartbeat; /* at first, the time before the events were enabled */

	/* Passed from that thread to the reader. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct source_batch queue;
	size_t queued_bytes;
	bool has_news;
	bool is_aborted;
	struct error *error;
};

static struct live *live_of(struct source *source)
{
	return CONTAINER_OF(source, struct live, source);
}

static struct error *note_pending(struct live *live, struct ring *ring)
{
	size_t used = ring->control && !ring->overwrites ? ring_used(ring) : 0;

	if (!used)
		return NULL;
	live->was_crowded |= used >= ring->size / 2;
	live->busy_rings += used >= BUSY_RING_BYTES;
	return vec_push(&live->pending, ring);
}

static struct error *drain_pass(struct live *live)
{
	live->pending.count = live->busy_rings = 0;
	vec_for_each(ring, &live->events.rings)
		TRY(note_pending(live, &ring->ring));
	vec_for_each(trace, &live->events.traces)
		TRY(note_pending(live, &trace->ring));
	return drain_rings(&live->drain, &live->pending,
			   MIN(1 + live->busy_rings / RINGS_PER_THREAD, WORKERS_MAX));
}

static struct error *publish(struct live *live, uint64_t horizon)
{
	LOCK_SCOPE(&live->lock);

	TRY(vec_append(&live->queue.records, live->drain.records.items, live->drain.records.count));
	live->has_news =
		true; /* even of nothing, so that a reader with a screen can keep it alive */
	live->queue.horizon = horizon;
	live->queued_bytes += live->drain.bytes;
	live->drain.records.count = live->drain.bytes = 0;
	pthread_cond_broadcast(&live->changed);
	while (live->queued_bytes > QUEUE_LIMIT && !live->is_aborted)
		pthread_cond_wait(&live->changed, &live->lock);
	return NULL;
}

/* A LOST record waits for a later record to carry it, so the events' own counts are passed on too.
 */
static struct error *add_loss_totals(struct live *live)
{
	AUTO(buffer_deinit) struct buffer records = { 0 };
	const struct perf_event_attr *attr = &live->source.info.events.events.items[0]->attr;

	live->was_crowded = false;
	live->losses_read_at = monotonic_ns();
	vec_for_each(descriptor, &live->events.descriptors) {
		uint64_t lost = descriptor_lost_records(descriptor, &live->plan);

		if (lost <= descriptor->known_losses)
			continue;
		lost_samples_encode(attr, &(struct record_stamp){ .id = descriptor->id },
				    lost - descriptor->known_losses, &records);
		descriptor->known_losses = lost;
	}
	return drain_add(&live->drain, &records);
}

static uint64_t time_of_events(const struct live *live)
{
	struct timespec now;

	clock_gettime(live->plan.tracking.clockid, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* Waits that are still going on are known to have lasted until the last of these. */
static struct error *add_heartbeat(struct live *live, bool is_last)
{
	AUTO(buffer_deinit) struct buffer record = { 0 };
	struct record_stamp stamp = { .pid = NO_ID,
				      .tid = NO_ID,
				      .cpu = NO_ID,
				      .time = time_of_events(live),
				      .id = live->switches->ids.items[0] };

	if (!is_last && stamp.time - live->last_heartbeat < HEARTBEAT_NS)
		return NULL;
	live->last_heartbeat = stamp.time;
	switch_encode(&live->switches->attr, &stamp, WAIT_NONE, &record);
	return drain_add(&live->drain, &record);
}

static struct error *add_sleepers(struct live *live)
{
	AUTO(buffer_deinit) struct buffer records = { 0 };
	AUTO_FREE u32_vec threads = { 0 };

	TRY(sleepers_list(live->options.target, &threads));
	vec_for_each(tid, &threads) {
		records.size = 0;
		TRY(sleeper_describe(live->switches, *tid, live->last_heartbeat, &records));
		TRY(drain_add(&live->drain, &records));
		TRY(drain_pass(live));
	}
	return NULL;
}

/* Whatever led to a record of the first pass is in some ring by the time of the second. */
static struct error *drain_round(struct live *live, bool is_last)
{
	TRY(drain_pass(live));

	/* Samples that are read only at the end may be older than anything. */
	uint64_t horizon = live->options.sampling->overwrites ? 0 : live->drain.newest_time;

	/* Here, so that a pipe has each piece of trace before the switch that ends it. */
	TRY(is_last ? tracer_finish(&live->tracer) : tracer_drain(&live->tracer));
	TRY(drain_pass(live));
	if (live->was_crowded &&
	    monotonic_ns() - live->losses_read_at >= DRAIN_INTERVAL_MS * NS_PER_SECOND / 1000)
		TRY(add_loss_totals(live));
	return publish(live, horizon);
}

static int snapshot_fd(const struct live *live)
{
	return live->plan.trace.snapshots.is_given ? live->plan.trace.snapshots.fd : -1;
}

static struct error *take_snapshot(struct live *live)
{
	eventfd_t requests;

	eventfd_read(snapshot_fd(live), &requests);
	return live->delay_fd < 0 ? tracer_snapshot(&live->tracer) : NULL;
}

static struct error *wait_for_records(struct live *live, bool *is_over)
{
	const struct workload *workload = live->options.target->workload;
	struct epoll_event ready[64];
	bool is_hurried = live->hurried_rounds > 0;
	int count = epoll_wait(live->epoll_fd, ready, ARRAY_SIZE(ready),
			       is_hurried ? HURRIED_INTERVAL_MS : DRAIN_INTERVAL_MS);

	live->hurried_rounds -= is_hurried;

	if (count < 0 && errno != EINTR)
		return error_system(errno, "cannot wait for the rings");
	for (int i = 0; i < count; i++) {
		if (ready[i].data.fd < 0) {
			*is_over = true;
		} else if (ready[i].data.fd == snapshot_fd(live)) {
			TRY(take_snapshot(live));
		} else if (ready[i].data.fd == live->delay_fd) {
			close_guarded(&live->delay_fd);
			event_set_enable(&live->events, ROLE_SAMPLING);
		} else if (ready[i].events &
			   EPOLLHUP) { /* its thread has exited; it would be ready for ever */
			epoll_ctl(live->epoll_fd, EPOLL_CTL_DEL, ready[i].data.fd, NULL);
			live->watched_descriptors--;
		}
	}
	*is_over |= !live->watched_descriptors && !target_is_workload(live->options.target);
	*is_over |= workload && workload->exit_fd < 0 && workload_has_exited(workload);
	return NULL;
}

static struct error *drain_until_over(struct live *live)
{
	if (live->switches)
		TRY(add_sleepers(live));
	for (bool is_over = false; !is_over;) {
		TRY(wait_for_records(live, &is_over));
		if (live->switches)
			TRY(add_heartbeat(live, is_over));
		if (is_over)
			event_set_disable(&live->events);
		TRY(drain_round(live, is_over));
	}
	vec_for_each(ring, &live->events.rings) {
		if (ring->ring.overwrites)
			TRY(drain_ring(&live->drain, &ring->ring));
	}
	TRY(add_loss_totals(live));
	return publish(live, live->drain.newest_time);
}

static void *run_drainer(void *context)
{
	struct live *live = context;
	struct error *error = drain_until_over(live);
	LOCK_SCOPE(&live->lock);

	live->error = error;
	live->queue.is_last = live->has_news = true;
	pthread_cond_broadcast(&live->changed);
	return NULL;
}

static struct error *read_batch(struct source *source, struct source_batch *batch)
{
	struct live *live = live_of(source);
	record_list *queued = &live->queue.records;
	LOCK_SCOPE(&live->lock);

	while (!live->has_news)
		pthread_cond_wait(&live->changed, &live->lock);
	TRY(vec_append(&batch->records, queued->items, queued->count));
	batch->horizon = live->queue.horizon;
	batch->is_last = live->has_news = live->queue.is_last;
	if (live->queued_bytes > QUEUE_LIMIT)
		pthread_cond_broadcast(&live->changed);
	queued->count = live->queued_bytes = 0;
	return TAKE(live->error);
}

static void abort_thread(struct live *live)
{
	LOCK_SCOPE(&live->lock);

	live->is_aborted = true;
	eventfd_write(live->abort_fd, 1);
	pthread_cond_broadcast(&live->changed);
}

static void destroy_live(struct source *source)
{
	struct live *live = live_of(source);

	if (live->has_thread) {
		abort_thread(live);
		pthread_join(live->thread, NULL);
	}
	error_destroy(live->error);
	record_list_deinit(&live->queue.records);
	drain_deinit(&live->drain);
	vec_deinit(&live->pending);
	close_guarded(&live->epoll_fd);
	close_guarded(&live->abort_fd);
	close_guarded(&live->delay_fd);
	event_set_close(&live->events);
	plan_deinit(&live->plan);
	free(live);
}

/* A descriptor that ends the capture is tagged -1; an event's is tagged with itself. */
static struct error *watch(struct live *live, int fd, int tag)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = tag };

	if (fd >= 0 && epoll_ctl(live->epoll_fd, EPOLL_CTL_ADD, fd, &event) < 0)
		return error_system(errno, "cannot watch the rings");
	return NULL;
}

static struct error *watch_all(struct live *live)
{
	const struct workload *workload = live->options.target->workload;

	live->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	live->abort_fd = eventfd(0, EFD_CLOEXEC);
	if (live->epoll_fd < 0 || live->abort_fd < 0)
		return error_system(errno, "cannot watch the rings");
	TRY(watch(live, live->abort_fd, -1));
	TRY(watch(live, live->options.stop_fd, -1));
	TRY(watch(live, snapshot_fd(live), snapshot_fd(live)));
	TRY(watch(live, workload ? workload->exit_fd : -1, -1));
	vec_for_each(descriptor, &live->events.descriptors)
		TRY(watch(live, descriptor->fd, descriptor->fd));
	live->watched_descriptors = live->events.descriptors.count;
	return NULL;
}

static struct error *describe_tracepoints(struct live *live)
{
	AUTO_FREE tracepoint_list tracepoints = { 0 }; /* its names are borrowed */

	vec_for_each(spec, &live->plan.events) {
		if (spec->tracepoint)
			TRY(vec_push(&tracepoints,
				     (struct tracepoint){ spec->tracepoint, spec->attr.config }));
	}
	return tracepoints.count ?
		       tracing_data_encode(&tracepoints, &live->source.info.tracing_data) :
		       NULL;
}

struct error *live_open(const struct live_options *options, event_spec_list *events,
			struct source **source)
{
	struct live *live = malloc(sizeof(*live));

	TRY_ALLOC(live);
	*live = (struct live){
		.source = { .read = read_batch, .destroy = destroy_live },
		.options = *options,
		.drain = { &live->source.info.events, options->on_mapping, options->context },
		.tracer = { &live->plan.trace, &live->events, &live->drain },
		.epoll_fd = -1,
		.abort_fd = -1,
		.delay_fd = -1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};

	OWNED(source) *opened = &live->source;

	TRY(plan_init(&live->plan, events, options->sampling, options->target, &options->notices));
	TRY(event_set_open(&live->events, &live->plan, options->target,
			   options->sampling->ring_size, &options->notices));
	TRY(event_set_describe(&live->events, &live->plan, &opened->info.events));
	TRY(host_describe(&opened->info));
	TRY(describe_tracepoints(live));
	TRY(watch_all(live));
	*source = TAKE(opened);
	return NULL;
}

const struct plan *live_plan(struct source *source)
{
	return &live_of(source)->plan;
}

static struct error *add_snapshot(struct live *live)
{
	AUTO(buffer_deinit) struct buffer records = { 0 };
	bool with_kernel = false;

	vec_for_each(spec, &live->plan.events)
		with_kernel |= !spec->attr.exclude_kernel;
	TRY(snapshot_take(&live->source.info.events.events.items[0]->attr, live->options.target,
			  with_kernel, &records));
	return drain_add(&live->drain, &records);
}

static struct error *start_delay(struct live *live, uint64_t milliseconds)
{
	struct itimerspec delay = { .it_value = { (time_t)(milliseconds / 1000),
						  (long)(milliseconds % 1000 * 1000000) } };

	live->delay_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (live->delay_fd < 0 || timerfd_settime(live->delay_fd, 0, &delay, NULL) < 0)
		return error_system(errno, "cannot set a timer");
	return watch(live, live->delay_fd, live->delay_fd);
}

struct error *live_start(struct source *source)
{
	struct live *live = live_of(source);
	const struct target *target = live->options.target;
	bool starts_at_exec = target_is_workload(target);

	/* Tracking comes first, so that no change falls between the snapshot and the records. */
	if (!starts_at_exec)
		event_set_enable(&live->events, ROLE_TRACKING);
	TRY(tracer_describe(&live->tracer, &live->options.notices));
	TRY(add_snapshot(live));
	if (live->options.sampling->with_waits) {
		live->switches = *vec_last(&source->info.events.events);
		live->last_heartbeat = time_of_events(live);
	}
	if (live->options.sampling->delay_ms)
		TRY(start_delay(live, live->options.sampling->delay_ms));
	else if (!starts_at_exec)
		event_set_enable(&live->events, ROLE_SAMPLING);

	int errnum = thread_start(&live->thread, run_drainer, live);

	if (errnum)
		return error_system(errnum, "cannot start a thread");
	live->has_thread = true;
	return target->workload ? workload_start(target->workload) : NULL;
}

void live_heal_stack(struct source *source, const struct arch *arch,
		     const struct sample_fields *sample)
{
	/* Short-lived threads each have a hole of their own, and must be caught while they live. */
	if (stack_hole_heal(sample->tid, sample_stack_pointer(arch, sample) + sample->stack.size))
		live_of(source)->hurried_rounds = HURRIED_ROUNDS;
}
