#include "commands/top/live_profile.h"

#include "aggregate/stacks/event_matching.h"
#include "base/clock.h"
#include "pipeline/record/unsampled.h"

#include <math.h>

struct error *live_profile_start(struct live_profile *profile, const struct sampling *sampling)
{
	struct sequencer *sequencer = session_sequencer(profile->live.session);

	if (sampling->with_totals) {
		TRY(accounts_init(&profile->accounts, live_profile_events(profile),
				  &sequencer->machine, (struct notice_sink){ 0 }));
		sequencer_add_stage(sequencer, &profile->accounts.stage);
		profile->host_times = host_times_read();
	}
	TRY(vec_extend_to(&profile->activity, live_profile_events(profile)->events.count));
	TRY(fading_profile_step(&profile->shown, 0, &profile->fresh));
	TRY(live_start(profile->live.source));
	profile->started_at = profile->published_at = monotonic_ns();
	return NULL;
}

void live_profile_deinit(struct live_profile *profile)
{
	profile_deinit(&profile->fresh);
	fading_profile_deinit(&profile->shown);
	vec_deinit(&profile->activity);
	live_session_deinit(&profile->live);
	accounts_deinit(&profile->accounts);
}

struct error *live_profile_gather(struct live_profile *profile, uint64_t until_ns)
{
	live_session_resume(&profile->live, until_ns);
	return profile_collect(&profile->fresh, profile->live.session, &profile->shape.options);
}

static struct error *show_fresh(struct live_profile *profile, uint64_t now)
{
	double seconds = (double)(now - profile->started_at) / NS_PER_SECOND;
	double age_ns = (seconds - profile->seconds) * NS_PER_SECOND;

	vec_for_each(event, &live_profile_events(profile)->events) {
		struct event_activity *activity = &profile->activity.items[(*event)->index];
		uint64_t samples = profile_total(&profile->fresh, *event).samples;

		activity->samples += samples;
		activity->rate = live_session_is_over(&profile->live) ?
					 (double)activity->samples / seconds :
					 (double)samples * NS_PER_SECOND /
						 (double)MAX(now - profile->published_at, 1);
	}
	profile->seconds = seconds;
	return fading_profile_step(
		&profile->shown,
		profile->half_life_ns ? exp2(-age_ns / (double)profile->half_life_ns) : 0,
		&profile->fresh);
}

struct error *live_profile_publish(struct live_profile *profile, bool is_frozen)
{
	uint64_t now = monotonic_ns();

	if (!is_frozen)
		TRY(show_fresh(profile, now));
	profile->published_at = now;
	profile_deinit(&profile->fresh);
	return live_session_forget(&profile->live, &profile->shown.frames);
}

struct error *live_profile_note_unsampled(struct live_profile *profile, const struct target *target,
					  const struct sampling *sampling)
{
	struct source *source = profile->live.source;

	/* The totals are the last records of a session. */
	if (!sampling->with_totals || !live_session_is_over(&profile->live))
		return NULL;

	struct unsampled_case facts = {
		.accounts = &profile->accounts,
		.source = source,
		.target = target,
		.sampling = sampling,
		.is_whole_run = true,
		.stolen_share = host_stolen_share(profile->host_times, host_times_read()),
		.is_live_view = true,
	};

	return unsampled_note(&facts, &source->info);
}

struct error *live_profile_name(const struct live_profile *profile, unsigned frame_parts,
				struct named_profile *named)
{
	struct profile_shape shape = profile->shape;
	AUTO_FREE u32_vec events = { 0 };

	shape.frame_parts = frame_parts;
	shape.counts_refused = false; /* the session's totals do not fade */
	named_profile_deinit(named);
	TRY(events_match(named, live_profile_events(profile), &events));
	return named_profile_add(named, &profile->shown.profile, profile->live.session, &events,
				 &shape);
}
