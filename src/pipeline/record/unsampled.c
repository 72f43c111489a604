#include "pipeline/record/unsampled.h"

#include <inttypes.h>

#define TOLERATED_PERCENT 3
/* Even one long thread ends partway through a period on each CPU. */
#define TOLERATED_PERIODS 2
#define TOLERATED_NS (5 * NS_PER_MS)
/* A cause or a command is named if it has more than one part in this many. */
#define MATERIAL_DIVISOR 10
#define COMMANDS_SHOWN 5
/* The most that is put down to one context switch, with its wake-up, in a virtual machine. */
#define SWITCH_COST_NS 20000

/* One event's. Times are in nanoseconds. */
struct shortfall {
	const struct unsampled_case *facts;
	struct recording_info *file;
	const struct event_spec *spec;
	const struct event_account *account;
	uint64_t total;
	uint64_t missing;
	uint64_t detached; /* the part of `total` that came after the kernel had removed the events
			    */
	bool has_usage;
	struct workload_usage usage;
	struct buffer line;
};

static void shortfall_deinit(struct shortfall *shortfall)
{
	buffer_deinit(&shortfall->line);
}

static bool is_time(const struct shortfall *shortfall)
{
	return event_is_clock(&shortfall->spec->attr);
}

static uint64_t period_of(const struct shortfall *shortfall)
{
	const struct perf_event_attr *attr = &shortfall->spec->attr;

	return is_time(shortfall) ? clock_period(attr) :
	       attr->freq	  ? shortfall->account->longest_period :
				    attr->sample_period;
}

static uint64_t shown(const struct shortfall *shortfall, uint64_t amount)
{
	return is_time(shortfall) ? (amount + NS_PER_MS / 2) / NS_PER_MS : amount;
}

static void put_amount(struct shortfall *shortfall, uint64_t amount)
{
	buffer_printf(&shortfall->line, "%" PRIu64 "%s", shown(shortfall, amount),
		      is_time(shortfall) ? " ms" : "");
}

/* Ends the line, which adds `amount` to the loss. */
static struct error *note_line(struct shortfall *shortfall, const char *end, uint64_t amount)
{
	struct recording_info *file = shortfall->file;
	enum loss loss = is_time(shortfall) ? LOSS_UNSAMPLED_TIME : LOSS_UNSAMPLED_EVENTS;

	buffer_puts(&shortfall->line, end);

	struct note note = { loss_describe(loss)->key, shown(shortfall, amount),
			     buffer_text(&shortfall->line) };

	TRY(buffer_check(&shortfall->line));
	TRY(recording_info_add_note(file, &file->late_notes, note));
	shortfall->line.size = 0;
	return ledger_read_note(&shortfall->facts->source->ledger, vec_last(&file->late_notes));
}

static bool is_material(const struct shortfall *shortfall, uint64_t amount)
{
	return amount > shortfall->missing / MATERIAL_DIVISOR;
}

/* The kernel gives no count for the first thread, nor for those that still run. NULL if they
 * differ. */
static const char *name_of_the_rest(const struct unsampled_case *facts)
{
	const struct accounts *accounts = facts->accounts;
	const struct target *target = facts->target;
	const char *name = NULL;

	if (target_is_workload(target) || target->pids.count)
		name = machine_thread_name(accounts->machine,
					   target->pids.count ? target->pids.items[0] :
								(uint32_t)target->workload->pid);
	vec_for_each(tid, &accounts->uncounted_threads.index.keys) {
		const char *own = machine_thread_name(accounts->machine, (uint32_t)*tid);

		if (own && name && strcmp(own, name) != 0)
			return NULL;
		name = name ?: own;
	}
	return name;
}

static int compare_commands(const void *a, const void *b)
{
	const struct command_account *left = a;
	const struct command_account *right = b;

	return COMPARE(right->unsampled, left->unsampled) ?: strcmp(left->name, right->name);
}

static struct error *note_commands(struct shortfall *shortfall)
{
	struct accounts *accounts = shortfall->facts->accounts;
	int64_t rest = (int64_t)(shortfall->missing - MIN(shortfall->detached, shortfall->missing));
	AUTO_FREE VEC(struct command_account) sorted = { 0 };

	vec_for_each(command, &accounts->commands)
		rest -= command->unsampled;
	TRY(accounts_charge(accounts, name_of_the_rest(shortfall->facts) ?: "the others", rest));
	TRY(vec_append(&sorted, accounts->commands.items, accounts->commands.count));
	vec_sort(&sorted, compare_commands);
	for (size_t i = 0; i < MIN(sorted.count, COMMANDS_SHOWN); i++) {
		int64_t amount = sorted.items[i].unsampled;

		if (amount <= 0 || !is_material(shortfall, (uint64_t)amount * COMMANDS_SHOWN))
			break;
		buffer_puts(&shortfall->line, i ? ", " : "");
		put_amount(shortfall, (uint64_t)amount);
		buffer_printf(&shortfall->line, " in %s", sorted.items[i].name);
	}
	return shortfall->line.size ? note_line(shortfall, "", 0) : NULL;
}

static struct error *note_kernel_code(struct shortfall *shortfall)
{
	if (!is_time(shortfall) || !shortfall->spec->attr.exclude_kernel ||
	    shortfall->spec->modes_given ||
	    (shortfall->has_usage && !is_material(shortfall, shortfall->usage.system_ns)))
		return NULL;
	buffer_puts(&shortfall->line, shortfall->has_usage ? "about " : "some");
	if (shortfall->has_usage)
		put_amount(shortfall, MIN(shortfall->usage.system_ns, shortfall->missing));
	return note_line(shortfall,
			 " went by in kernel code, which takes root to sample, or "
			 "kernel.perf_event_paranoid at 1",
			 0);
}

/* The scheduler charges a thread for more than the time in which its events are in place. */
static struct error *note_time_between_events(struct shortfall *shortfall)
{
	uint64_t switching = shortfall->usage.switches * SWITCH_COST_NS;

	if (is_material(shortfall, switching)) {
		buffer_printf(&shortfall->line,
			      "%" PRIu64 " context switches each took a moment that no event sees",
			      shortfall->usage.switches);
		TRY(note_line(shortfall,
			      shortfall->facts->sampling->with_waits ?
				      ", and that counts as waiting" :
				      "",
			      0));
	}
	if (!is_material(shortfall, shortfall->detached - MIN(switching, shortfall->detached)))
		return NULL;
	buffer_puts(&shortfall->line, "up to ");
	put_amount(shortfall, shortfall->detached);
	return note_line(shortfall,
			 " came after the kernel had removed its events, as it does from exiting "
			 "processes and from setuid programs; -a sees those",
			 0);
}

static struct error *note_causes(struct shortfall *shortfall, bool was_on_cgroup)
{
	const struct unsampled_case *facts = shortfall->facts;
	const uint64_t *losses = facts->source->ledger.counts;
	uint64_t ended = facts->accounts->ended_threads;
	size_t earlier_notes = shortfall->file->late_notes.count;

	bool is_by_switches = is_time(shortfall) && facts->sampling->with_waits;

	if (!was_on_cgroup && !is_by_switches &&
	    is_material(shortfall, ended * period_of(shortfall) / 2)) {
		buffer_printf(&shortfall->line,
			      "%" PRIu64 " thread%s ended partway through a sampling period of ",
			      ended, ended == 1 ? "" : "s");
		if (is_time(shortfall))
			buffer_printf(&shortfall->line, "%.3g ms",
				      (double)period_of(shortfall) / NS_PER_MS);
		else
			put_amount(shortfall, period_of(shortfall));
		TRY(note_line(shortfall,
			      facts->is_live_view ?
				      "; raise -F, or use -a, or 'kymo record' as root" :
				      "; raise -F, or give the command to kymo as root, or use -a",
			      0));
	}
	TRY(note_kernel_code(shortfall));
	TRY(note_time_between_events(shortfall));
	if (losses[LOSS_RECORDS] || losses[LOSS_SAMPLES] || losses[LOSS_THROTTLED])
		TRY(note_line(shortfall, "samples were lost or throttled; take fewer (-F)", 0));
	if (live_has_left_cgroup(facts->source))
		TRY(note_line(shortfall,
			      "a process moved to another cgroup, and it took a moment to follow "
			      "it; --no-own-cgroup avoids that",
			      0));
	if (shortfall->file->late_notes.count > earlier_notes)
		return NULL;
	if (is_by_switches)
		return note_line(
			shortfall,
			"it went into the context switches themselves, and counts as waiting", 0);
	return note_line(
		shortfall,
		was_on_cgroup ?
			"the samples came late or not at all, as when interrupts are off or a "
			"hypervisor is busy" :
			"each thread stops partway through a sampling period on each CPU; raise -F",
		0);
}

/* The scheduler's own total lacks only children that nobody waited for, and the clock has those. */
static void measure_time(struct shortfall *shortfall, bool was_on_cgroup)
{
	const struct unsampled_case *facts = shortfall->facts;
	uint64_t of_threads = facts->is_whole_run && !sampling_has_pauses(facts->sampling) ?
				      live_time_of_threads(facts->source) :
				      0;

	shortfall->total =
		(uint64_t)((double)MAX(shortfall->total, of_threads) * (1 - facts->stolen_share));
	shortfall->has_usage =
		of_threads && workload_usage(facts->target->workload, &shortfall->usage);

	uint64_t used = shortfall->usage.user_ns + shortfall->usage.system_ns;

	/* A cgroup's clock also runs during the switches to and from other programs, and from idle.
	 */
	if (was_on_cgroup)
		shortfall->total -=
			MIN(shortfall->usage.switches * SWITCH_COST_NS, shortfall->total);
	else
		shortfall->detached =
			used - MIN(MAX(shortfall->account->counted, of_threads), used);
	shortfall->total = MAX(shortfall->total, used);
}

/* A clock counts what it excludes too, and an idle CPU's takes no samples. */
static bool can_be_judged(const struct unsampled_case *facts, const struct event_spec *spec)
{
	const struct perf_event_attr *attr = &spec->attr;

	if (attr->write_backward || !attr_skips_events(attr))
		return false;
	return !event_is_clock(attr) ||
	       (!target_is_system_wide(facts->target) &&
		!(spec->modes_given && (attr->exclude_kernel || attr->exclude_user)));
}

static struct error *note_shortfall(struct shortfall *shortfall, bool was_on_cgroup)
{
	const struct event_account *account = shortfall->account;

	shortfall->missing = shortfall->total - MIN(account->sampled, shortfall->total);
	if (shortfall->missing <= shortfall->total / 100 * TOLERATED_PERCENT ||
	    shortfall->missing <= TOLERATED_PERIODS * period_of(shortfall) ||
	    (is_time(shortfall) && shortfall->missing <= TOLERATED_NS))
		return NULL;
	buffer_printf(&shortfall->line, "that is %.0f%% of the ",
		      100 * (double)shortfall->missing / (double)shortfall->total);
	put_amount(shortfall, shortfall->total);
	buffer_printf(&shortfall->line, " that %s was to sample", shortfall->spec->name);
	TRY(note_line(shortfall, "", shortfall->missing));
	if (shortfall->spec->attr.inherit_stat)
		TRY(note_commands(shortfall));
	return note_causes(shortfall, was_on_cgroup);
}

struct error *unsampled_note(const struct unsampled_case *facts, struct recording_info *file)
{
	const struct plan *plan = live_plan(facts->source);
	bool has_judged_time = false;

	for (size_t i = 0; i < facts->accounts->events.count; i++) {
		const struct event_spec *spec = &plan->events.items[i];
		const struct event_account *account = &facts->accounts->events.items[i];
		AUTO(shortfall_deinit)
		struct shortfall shortfall = { facts, file, spec, account, account->counted };
		bool was_on_cgroup = spec->is_on_cgroup && !live_has_left_cgroup(facts->source);
		bool is_judged =
			can_be_judged(facts, spec) && !(is_time(&shortfall) && has_judged_time);

		if (spec->trace || spec->serves_trace || !spec->attr.sample_period)
			continue;
		if (is_judged && is_time(&shortfall)) {
			measure_time(&shortfall, was_on_cgroup);
			has_judged_time = true;
		}
		TRY(recording_info_add_note(
			file, &file->late_notes,
			(struct note){ NOTE_OF_COUNTED, shortfall.total, spec->name }));
		TRY(recording_info_add_note(
			file, &file->late_notes,
			(struct note){ NOTE_OF_SAMPLED, account->sampled, spec->name }));
		if (is_judged)
			TRY(note_shortfall(&shortfall, was_on_cgroup));
	}
	return NULL;
}
