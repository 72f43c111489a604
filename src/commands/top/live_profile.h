/*
 * What `top` shows: the samples of a live session, fading with time. Each round has two halves.
 * Gathering takes long, and leaves alone all that is shown, so another thread may read that
 * meanwhile. Publishing is brief, and replaces it.
 */
#pragma once

#include "aggregate/stacks/naming.h"
#include "capture/procfs/host.h"
#include "commands/top/fading_profile.h"
#include "pipeline/live_session.h"
#include "pipeline/record/accounts.h"

struct event_activity {
	uint64_t samples; /* since the start */
	double rate; /* a second: in the last round, or at the end in the whole run */
};

/* Zero it, open `live`, and set the next two. It must not move. */
struct live_profile {
	struct live_session live;
	struct profile_shape shape;
	uint64_t half_life_ns; /* 0 keeps only the last round */

	struct fading_profile shown;
	VEC(struct event_activity) activity; /* for each event */
	double seconds; /* from the start to the end of what is shown */

	struct profile fresh;
	uint64_t started_at;
	uint64_t published_at;
	struct accounts accounts; /* kept only if the sampling has totals */
	struct host_times host_times; /* at the start */
};

/* Starts the sampling. What is shown is then empty. */
MUST_USE struct error *live_profile_start(struct live_profile *profile,
					  const struct sampling *sampling);
void live_profile_deinit(struct live_profile *profile);

/* Until that time of monotonic_ns(), or the session's end. */
MUST_USE struct error *live_profile_gather(struct live_profile *profile, uint64_t until_ns);
/* If `is_frozen`, it drops what was gathered. Either way, earlier histograms become invalid. */
MUST_USE struct error *live_profile_publish(struct live_profile *profile, bool is_frozen);

/* Adds to the ledger what the kernel counted but no sample showed. Call it before reaping a
 * command. */
MUST_USE struct error *live_profile_note_unsampled(struct live_profile *profile,
						   const struct target *target,
						   const struct sampling *sampling);

/* Replaces `named` with what is shown. `frame_parts` takes the place of the shape's own. */
MUST_USE struct error *live_profile_name(const struct live_profile *profile, unsigned frame_parts,
					 struct named_profile *named);

static inline const struct event_table *live_profile_events(const struct live_profile *profile)
{
	return &profile->live.source->info.events;
}
