#include "pipeline/live_session.h"

#include "capture/waiting.h"
#include "profile/mapped_binary.h"

#include <errno.h>

/* A thread's last records may still be on their way when it is found gone, but not for this long.
 */
#define SWEEP_INTERVAL_NS NS_PER_SECOND
#define THREAD_PATIENCE 1
#define BINARY_PATIENCE 2

static struct error *hold_binary(void *context, const struct mmap_record *mmap)
{
	struct live_session *live = context;
	LOCK_SCOPE(&live->sweep_lock);

	return mmap_hold(live->binaries, mmap);
}

struct error *live_session_open(struct live_session *live, struct live_options capture,
				event_spec_list *events, const struct session_options *options)
{
	live->sweep_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	capture.on_mapping = hold_binary;
	capture.context = live;
	TRY(binary_set_create(&options->search, NULL, &live->binaries));
	TRY(live_open(&capture, events, &live->source));
	return session_open_live(options, live->source, live->binaries, &live->session);
}

void live_session_deinit(struct live_session *live)
{
	session_destroy(TAKE(live->session));
	source_destroy(TAKE(live->source));
	binary_set_destroy(TAKE(live->binaries));
}

void live_session_resume(struct live_session *live, uint64_t until_ns)
{
	timeline_resume(session_timeline(live->session), until_ns);
}

bool live_session_is_over(const struct live_session *live)
{
	return session_timeline(live->session)->arrivals.is_last;
}

/* The kernel is asked, since an EXIT record may be lost, and samples may follow one. */
static bool thread_exists(uint32_t tid)
{
	return getpgid((pid_t)tid) >= 0 || errno != ESRCH;
}

static struct error *sweep(struct live_session *live, const struct frame_table *kept,
			   bool *binaries_changed)
{
	TRY(machine_sweep(&session_timeline(live->session)->machine, thread_exists,
			  THREAD_PATIENCE));
	for (uint32_t id = 0; id < frame_table_count(kept); id++) {
		const struct binary *binary = frame_table_get(kept, id)->binary;

		if (binary)
			binary_set_keep(live->binaries, binary);
	}

	LOCK_SCOPE(&live->sweep_lock);

	return binary_set_sweep(live->binaries, BINARY_PATIENCE, binaries_changed);
}

struct error *live_session_forget(struct live_session *live, const struct frame_table *kept)
{
	bool binaries_changed = false;
	struct binary *binary;

	if (monotonic_ns() - live->swept_at >= SWEEP_INTERVAL_NS) {
		TRY(sweep(live, kept, &binaries_changed));
		for (uint32_t id = 0; (binary = binary_set_at(live->binaries, id)); id++)
			binary_forget_jit_map(binary);
		live->swept_at = monotonic_ns();
	}
	session_forget_frames(live->session, binaries_changed);
	return NULL;
}
