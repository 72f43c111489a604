#include "base/clock.h"
#include "base/workers.h"
#include "cli/guest_options.h"
#include "cli/live_view.h"
#include "cli/sampling_options.h"
#include "cli/symbol_options.h"
#include "cli/terminal.h"
#include "commands/commands.h"
#include "commands/top/screen.h"

#define DEFAULT_KEYS "dso,sym"
#define DEFAULT_INTERVAL_NS (2 * NS_PER_SECOND)
#define DEFAULT_HALF_LIFE_NS (5 * NS_PER_SECOND)
#define PRINTED_ROWS 20
/* Enough for the stacks of a large machine, and each one has caches of its own. */
#define MOST_WORKERS 4

struct settings {
	struct live_view live;
	struct sampling sampling;
	struct session_options session;
	struct top_view view;
	struct buffer
		late_notices; /* they come at any time, and so wait until a screen has ended */
	struct notice_keeper keeper;
	const char *sort;
	uint64_t interval_ns;
	uint64_t half_life_ns;
	bool has_no_history;
	bool hides_children;
	bool is_plain;
};

static void settings_deinit(struct settings *settings)
{
	struct buffer *late = &settings->late_notices;

	live_view_deinit(&settings->live);
	for (size_t at = 0; at < late->size; at += strlen(buffer_text(late) + at) + 1)
		say("%s", buffer_text(late) + at);
	buffer_deinit(late);
	vec_deinit(&settings->view.histogram.keys);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ 'd', "delay", "SECONDS", set_seconds, AT(interval_ns), "between refreshes (default: 2)" },
	{ 0, "half-life", "SECONDS", set_seconds, AT(half_life_ns),
	  "after which a sample counts half (default: 5)" },
	{ 'z', "zero", NULL, set_true, AT(has_no_history), "show only the last interval" },
	{ 's', "sort", "KEYS", set_text, AT(sort),
	  "group by the keys of 'report' (default: " DEFAULT_KEYS ")" },
	{ 'n', "show-nr-samples", NULL, set_true, AT(view.shows_samples),
	  "add a column of sample counts, which fade too" },
	{ 0, "children", NULL, set_false, AT(hides_children),
	  "also count the time in callees (the default with -g)" },
	{ 0, "no-children", NULL, set_true, AT(hides_children),
	  "count only each function's own time" },
	{ 0, "no-demangle", NULL, set_true, AT(live.watched.search.keeps_mangled_names),
	  "leave C++ and Rust names as the linker has them" },
	{ 0, "inline", NULL, set_true, AT(view.histogram.with_inlines),
	  "show inlined calls as frames" },
	{ 0, "comms", "NAMES", set_text, AT(session.filter.comms),
	  "only threads with these names" },
	{ 0, "dsos", "NAMES", set_text, AT(view.histogram.binaries), "only these binaries" },
	{ 0, "symbols", "NAMES", set_text, AT(view.histogram.symbols), "only these functions" },
	{ 'K', "hide_kernel_symbols", NULL, set_true, AT(sampling.modes.user),
	  "sample only user mode" },
	{ 'U', "hide_user_symbols", NULL, set_true, AT(sampling.modes.kernel),
	  "sample only the kernel" },
	{ 0, "all-user", NULL, set_true, AT(sampling.modes.user), NULL },
	{ 0, "all-kernel", NULL, set_true, AT(sampling.modes.kernel), NULL },
	{ 'r', "realtime", "N", set_nothing, 0, "no effect: kymo sets its own priority" },
	{ 'E', "entries", "N", set_count, AT(view.max_rows),
	  "at most this many rows (default: 20 if printed)" },
	{ 0, "percent-limit", "PERCENT", set_percent, AT(view.min_percent),
	  "leave out smaller rows" },
	{ 0, "format", "FORMAT", set_format, AT(view.format), "text, csv or json" },
	{ 0, "stdio", NULL, set_true, AT(is_plain), "print plain tables" },
	{ 0 },
};

static struct error *open_profile(struct settings *settings, struct live_profile *profile)
{
	struct target_options *watched = &settings->live.watched;
	struct top_view *view = &settings->view;
	uint64_t fields = 0;

	settings->keeper.kept = &settings->late_notices;
	settings->session.runtime_notices = settings->live.has_screen ?
						    notice_keeper_sink(&settings->keeper) :
						    notices_to_stderr;
	settings->session.search = watched->search;
	settings->session.filter.sides = settings->sampling.sides;
	settings->session.workers = MIN(workers_available(), MOST_WORKERS);
	TRY(live_session_open(&profile->live,
			      (struct live_options){ &watched->target, &settings->sampling,
						     watched->notices, watched->stop_fd },
			      &watched->events, &settings->session));
	TRY(sort_keys_parse(&view->histogram.keys, settings->sort ?: DEFAULT_KEYS, DEFAULT_KEYS,
			    profile->live.session));
	vec_for_each(event, &live_profile_events(profile)->events) {
		view->shows_trees |= event_has_stacks(*event);
		fields |= (*event)->attr.sample_type;
	}
	vec_for_each(key, &view->histogram.keys) {
		if (key->role != NOT_OF_BRANCHES ||
		    (key->needs_fields && !(key->needs_fields & fields)))
			return error_usage("top's samples have nothing for the key '%s'; use 'kymo "
					   "record' and 'kymo report'",
					   sort_key_name(key));
	}
	view->histogram.with_trees = view->shows_trees;
	view->histogram.with_children = view->shows_trees && !settings->hides_children;
	profile->shape = histogram_shape(&view->histogram);
	profile->shape.options.details |= settings->live.has_screen ? TOP_SCREEN_DETAILS : 0;
	profile->half_life_ns = settings->has_no_history ? 0 : settings->half_life_ns;
	return NULL;
}

/* All but the last, which comes after the workload's own output. */
static struct error *print_tables(const struct settings *settings, struct live_profile *profile,
				  struct output *output)
{
	for (uint64_t due = monotonic_ns() + settings->interval_ns;;) {
		TRY(live_profile_gather(profile, due));
		TRY(live_profile_publish(profile, false));
		if (live_session_is_over(&profile->live))
			return NULL;
		if (settings->view.format != FORMAT_CSV) /* which has room for one table only */
			TRY(top_write(profile, &settings->view, output));
		deadline_advance(&due, settings->interval_ns);
	}
}

static struct error *show(struct settings *settings, struct live_profile *profile,
			  struct output *output, int *status)
{
	struct live_view *live = &settings->live;
	struct top_view on_screen = settings->view;

	settings->view.max_rows = settings->view.max_rows ?: PRINTED_ROWS;
	/* What stays behind a screen should fit on it. */
	settings->view.shows_trees &= !live->has_screen;

	struct error *error =
		live->has_screen ? top_screen_run(profile, &on_screen, settings->interval_ns,
						  live->watched.stop_fd, live->last_notice.text) :
				   print_tables(settings, profile, output);

	error = error ?:
			live_profile_note_unsampled(profile, &live->watched.target,
						    &settings->sampling);
	live_view_finish(live, status);
	return error ?: top_write(profile, &settings->view, output);
}

static struct error *run(const struct command *command, char **argv, int *status)
{
	AUTO(settings_deinit)
	struct settings settings = { .sampling = sampling_defaults(),
				     .interval_ns = DEFAULT_INTERVAL_NS,
				     .half_life_ns = DEFAULT_HALF_LIFE_NS };
	AUTO(live_profile_deinit) struct live_profile profile = { 0 };
	struct results results;
	char **workload;

	if (command == &kvm_top_command)
		settings.sampling.sides = GUEST_SIDES_DEFAULT;
	TRY(options_parse(command, argv, &settings, &workload));
	if (command == &kvm_top_command)
		TRY(guest_sides_check(settings.sampling.sides));
	TRY(sampling_check(&settings.sampling));
	TRY(target_options_complete(&settings.live.watched, workload));
	settings.sampling.stacks.method = settings.sampling.stacks.method ?: STACKS_NONE;
	if (plan_has_runtime_frames(&settings.live.watched.events, &settings.sampling))
		TRY(target_options_set_up_runtimes(&settings.live.watched, workload,
						   &notices_to_stderr));
	TRY(live_view_prepare(&settings.live, workload, settings.view.format, settings.is_plain));
	settings.sampling.with_totals = !target_is_system_wide(&settings.live.watched.target);
	TRY(open_profile(&settings, &profile));
	TRY(live_profile_start(&profile, &settings.sampling));
	results_to_stdout(&results, false);
	TRY(results_close(&results, show(&settings, &profile, &results.output, status)));
	say_ledger(&profile.live.source->ledger);
	return NULL;
}

const struct command top_command = {
	.name = "top",
	.summary = "Show the hottest functions as they run",
	.usage = "[OPTIONS] [COMMAND [ARGUMENTS]]",
	.examples = "  kymo top                           the whole system; press ? for the keys\n"
		    "  kymo top -g -p 1234                one process, with stacks\n"
		    "  kymo top --stdio -s comm make -j8\n",
	.groups = { { event_option_specs, AT(live.watched) },
		    { sampling_options, AT(sampling) },
		    { target_option_specs, AT(live.watched) },
		    { options, 0 } },
	.run = run,
};

const struct command kvm_top_command = {
	.name = "kvm top",
	.summary = "Show the hottest functions inside KVM guests as they run",
	.usage = "[OPTIONS] [COMMAND [ARGUMENTS]]",
	.examples = "  kymo kvm top --guestkallsyms kallsyms -p 1234\n"
		    "  kymo kvm top --host --guestmount guests\n",
	.groups = { { guest_side_options, AT(sampling.sides) },
		    { guest_symbol_options, AT(live.watched.search.guests) },
		    { event_option_specs, AT(live.watched) },
		    { sampling_options, AT(sampling) },
		    { target_option_specs, AT(live.watched) },
		    { options, 0 } },
	.run = run,
};
