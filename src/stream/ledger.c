#include "stream/ledger.h"

#include "abi/aux.h"

#include <stdarg.h>
#include <stdio.h>

static const struct loss_description descriptions[LOSS_KINDS] = {
	[LOSS_RECORDS] = { "lost_records", "record lost", "records lost",
			   "a ring was full; use larger rings (-m), or take fewer samples",
			   .cure_at_ring_limit = "a ring was full, and may be no larger; take "
						 "fewer samples, or raise 'ulimit -l'" },
	[LOSS_SAMPLES] = { "lost_samples", "sample lost", "samples lost",
			   "the hardware dropped them; record fewer samples (-F, -c) or fewer "
			   "precise events" },
	[LOSS_THROTTLED] = { "throttled", "time throttled", "times throttled",
			     "the kernel paused sampling; record fewer samples (-F, -c) or raise "
			     "kernel.perf_event_max_sample_rate" },
	[LOSS_LATE_RECORDS] = { "late_records", "record came late", "records came late",
				"they were used out of time order, so a few samples may have the "
				"wrong names" },
	[LOSS_TRUNCATED_STACKS] = { "truncated_stacks", "stack truncated", "stacks truncated",
				    "they hang under [truncated]" },
	[LOSS_BROKEN_CHAINS] = { "broken_chains", "frame-pointer stack broke off",
				 "frame-pointer stacks broke off",
				 "the code keeps no frame pointers, so callers are missing; 'kymo "
				 "record -g' needs none" },
	[LOSS_BACKWARD_COUNTERS] = { "backward_counters", "counter value ran backwards",
				     "counter values ran backwards",
				     "they were older than one already seen, and add nothing" },
	[LOSS_SPANNING_DELTAS] = { "spanning_deltas", "counter delta spans lost samples",
				   "counter deltas span lost samples",
				   "the totals are right, but what was counted in the gap goes to "
				   "the next sample" },
	[LOSS_UNPAIRED_SYSCALLS] = { "unpaired_syscalls", "system call left out",
				     "system calls left out",
				     "records may have been lost between their begins and their "
				     "ends" },
	[LOSS_UNPAIRED] = { "unpaired", "KVM event not timed", "KVM events not timed",
			    "records may have been lost between their begins and their ends" },
	[LOSS_UNENDED_WAITS] = { "unended_waits", "wait left out", "waits left out",
				 "records were lost while they lasted, so off-CPU time is too low; "
				 "use larger rings (-m)",
				 .cure_at_ring_limit =
					 "records were lost while they lasted, so off-CPU time is "
					 "too low; raise 'ulimit -l' for larger rings" },
	[LOSS_UNTIMED_CALLS] = { "untimed_calls", "call not timed", "calls not timed",
				 "records were lost while they lasted, which befalls slow calls "
				 "most; time fewer functions, or use larger rings (-m)",
				 .cure_at_ring_limit =
					 "records were lost while they lasted, which befalls slow "
					 "calls "
					 "most; time fewer functions, or raise 'ulimit -l'" },
	[LOSS_UNTIMED_LOCKS] = { "untimed_lock_waits", "wait for a lock not timed",
				 "waits for locks not timed",
				 "records were lost while they lasted; use larger rings (-m)",
				 .cure_at_ring_limit = "records were lost while they lasted; raise "
						       "'ulimit -l' for larger rings" },
	[LOSS_UNENDED_CALLS] = { "unended_calls", "call was not seen to return",
				 "calls were not seen to return",
				 "such calls are left out; they end by an exception, a longjmp() "
				 "or an exit, or outlast the recording" },
	[LOSS_NEGATIVE_WEIGHTS] = { "negative_weights", "sample has a negative weight",
				    "samples have negative weights",
				    "they are left out, since such a value is usually an error's "
				    "number" },
	[LOSS_UNSEEN_WAKEUPS] = { "unseen_wakeups", "wait has no wake-up", "waits have no wake-up",
				  "any wait for a CPU after it counts as [blocked]. Some kernels "
				  "report only the wake-ups that happen while a recorded thread is "
				  "running; -a sees all" },
	[LOSS_UNTIMED_SWITCHES] = { "untimed_switches", "run or wait not timed",
				    "runs or waits not timed",
				    "the recording may lack the context switch at one end" },
	[LOSS_UNTIMED_DELAYS] = { "untimed_delays", "scheduling delay not timed",
				  "scheduling delays not timed",
				  "the kernel reported no wake-up. It hides those of the recorder "
				  "itself, and without -a it may hide those that happen while no "
				  "recorded thread runs" },
	[LOSS_UNFINISHED_RECORDING] = { "unfinished_recordings", "recording is unfinished",
					"recordings are unfinished",
					"its recorder was killed or is still running; all that it "
					"wrote has been read, and 'kymo repair' completes it for "
					"other tools" },
	[LOSS_CUT_RECORDING] = { "cut_recordings", "recording is cut off", "recordings are cut off",
				 "all before the cut has been read; copy it again, or have 'kymo "
				 "repair' complete what is there" },
	[LOSS_UNKNOWN_RECORDS] = { "unknown_records", "unknown record skipped",
				   "unknown records skipped",
				   "they come from a newer or another recorder" },
	[LOSS_UNKNOWN_SECTIONS] = { "unknown_sections", "unknown section skipped",
				    "unknown sections skipped",
				    "they come from a newer or another recorder" },
	[LOSS_DAMAGED_SECTIONS] = { "damaged_sections", "damaged section skipped",
				    "damaged sections skipped",
				    "the samples are not affected, but names may be missing" },
	[LOSS_UNOWNED_SAMPLES] = { "unowned_samples", "sample of an unknown event skipped",
				   "samples of unknown events skipped",
				   "the recording does not describe their events" },
	[LOSS_AUX_TRUNCATED] = { "aux_truncations", "loss of AUX data", "losses of AUX data",
				 "the trace's ring was full; record with a larger one (-m ,PAGES) "
				 "or trace less (--filter, or for SPE -c)",
				 "AUX data lost",
				 "the trace's ring was full, and may be no larger; trace less "
				 "(--filter, or for SPE -c), or raise 'ulimit -l'" },
	[LOSS_AUX_PARTIAL] = { "aux_partial", "piece of AUX data has gaps",
			       "pieces of AUX data have gaps",
			       "tracing paused at unmarked places, as it does while a KVM guest "
			       "runs",
			       "AUX data had gaps in it" },
	[LOSS_AUX_COLLISIONS] = { "aux_collisions", "collision in AUX data",
				  "collisions in AUX data",
				  "the hardware dropped samples while busy with another; record "
				  "with a longer period (-c)",
				  "AUX data detected collision" },
	[LOSS_TRACE_ERRORS] = { "trace_errors", "instruction trace error",
				"instruction trace errors",
				"part of the trace is missing at each: a gap, damage, or kernel or "
				"missing code; 'kymo "
				"script --itrace=e' lists them" },
	[LOSS_UNDECODED_TRACES] = { "undecoded_traces", "piece of hardware trace skipped",
				    "pieces of hardware trace skipped",
				    "only the ordinary samples were read; --no-itrace says that "
				    "this is what you want" },
	[LOSS_UNKNOWN_THREADS] = { "unknown_threads", "sampled operation has no thread",
				   "sampled operations have no thread",
				   "the trace has neither times nor thread ids, so user code has "
				   "no "
				   "names; record with the term ts_enable" },
	[LOSS_MISSING_BINARIES] = { "missing_binaries", "binary missing", "binaries missing",
				    "such code has no source lines, and no names unless the "
				    "recording carries them; --symfs says where else to look" },
	[LOSS_CHANGED_BINARIES] = { "changed_binaries", "binary changed", "binaries changed",
				    "the files there now are other builds and were not used, so "
				    "such code has only the names that the recording carries" },
	[LOSS_UNREADABLE_DEBUG_INFO] = { "unreadable_debug_info",
					 "binary has debug information that cannot be read",
					 "binaries have debug information that cannot be read",
					 "source lines and inlined calls may be missing" },
	[LOSS_MISSING_JIT_MAPS] = { "missing_jit_maps", "JIT map missing", "JIT maps missing",
				    "generated code has no names" },
	[LOSS_UNTIMED_JITDUMPS] = { "untimed_jitdumps", "jitdump goes by another clock",
				    "jitdumps go by another clock",
				    "an address that was reused has the name of its last function; "
				    "record with -k monotonic" },
	[LOSS_HIDDEN_KERNEL] = { "hidden_kernels", "kernel symbol table hidden",
				 "kernel symbol tables hidden",
				 "this user sees no addresses; run as root, or set "
				 "kernel.kptr_restrict to 0 and "
				 "kernel.perf_event_paranoid to 1" },
	[LOSS_REFUSED_SYMBOL_LISTS] = { "refused_symbol_lists", "list of symbols is faulty",
					"lists of symbols are faulty", "some code has no names" },
	[LOSS_GUEST_SYMBOLS] = { "guests_without_symbols", "guest may lack the right symbols",
				 "guests may lack the right symbols",
				 "names may be missing or wrong" },
	[LOSS_MAPPINGS] = { "lost_mappings", "time mappings may have been lost",
			    "times mappings may have been lost",
			    "they were read again from /proc, but names are doubtful just before "
			    "that, and in processes that had ended; use larger rings (-m)",
			    .cure_at_ring_limit =
				    "they were read again from /proc, but names are doubtful just "
				    "before that, and in processes that had ended; raise 'ulimit "
				    "-l' for larger rings" },
	[LOSS_RUNTIME_FRAMES] = { "incomplete_python_stacks", "stack lacks Python frames",
				  "stacks lack Python frames",
				  "Python was starting or changing frames, the kernel had moved or "
				  "swapped out its memory, or they are over 1024 calls deep" },
	[LOSS_UNSAMPLED_TIME] = { "unsampled_ms", "ms of CPU time unsampled",
				  "ms of CPU time unsampled",
				  "the kernel counted it, but no sample shows it" },
	[LOSS_UNSAMPLED_EVENTS] = { "unsampled_events", "event unsampled", "events unsampled",
				    "the kernel counted them, but no sample shows them" },
};

const struct loss_description *loss_describe(enum loss loss)
{
	return &descriptions[loss];
}

static bool rings_had_room(const struct ledger *ledger, enum loss loss)
{
	return loss == LOSS_RECORDS && ledger->lost_with_room &&
	       ledger->lost_with_room >= ledger->counts[loss];
}

const char *ledger_general_cure(const struct ledger *ledger, enum loss loss)
{
	const struct loss_description *description = &descriptions[loss];

	if (rings_had_room(ledger, loss))
		return "the kernel dropped them although the rings had room; take fewer samples "
		       "(-F, -c)";
	return ledger->rings_are_at_limit && description->cure_at_ring_limit ?
		       description->cure_at_ring_limit :
		       description->cure;
}

bool ledger_blames_ring_limit(const struct ledger *ledger)
{
	for (enum loss loss = 0; ledger->rings_are_at_limit && loss < LOSS_KINDS; loss++) {
		if (ledger->counts[loss] && descriptions[loss].cure_at_ring_limit &&
		    !rings_had_room(ledger, loss))
			return true;
	}
	return false;
}

const char *loss_noun(enum loss loss, uint64_t count)
{
	return count == 1 ? descriptions[loss].one : descriptions[loss].many;
}

void ledger_deinit(struct ledger *ledger)
{
	vec_for_each(detail, &ledger->details)
		free(detail->text);
	vec_deinit(&ledger->details);
	vec_for_each(text, &ledger->notices)
		free(*text);
	vec_deinit(&ledger->notices);
}

struct error *ledger_add_detail(struct ledger *ledger, enum loss loss, const char *format, ...)
{
	struct ledger_detail detail = { .loss = loss };
	va_list args;

	ledger->counts[loss]++;
	TRY(vec_reserve(&ledger->details, 1));
	va_start(args, format);
	int length = vasprintf(&detail.text, format, args);
	va_end(args);
	if (length < 0)
		return error_no_memory();
	ledger->details.items[ledger->details.count++] = detail;
	return NULL;
}

/* Does nothing if it has that notice. */
static struct error *add_notice(struct ledger *ledger, const char *text)
{
	vec_for_each(known, &ledger->notices) {
		if (strcmp(*known, text) == 0)
			return NULL;
	}
	TRY(vec_reserve(&ledger->notices, 1));
	TRY_ALLOC(ledger->notices.items[ledger->notices.count] = strdup(text));
	ledger->notices.count++;
	return NULL;
}

struct error *ledger_read_note(struct ledger *ledger, const struct note *note)
{
	if (strcmp(note->key, NOTE_OF_NOTICE) == 0)
		return add_notice(ledger, note->text);
	ledger->rings_are_at_limit |= strcmp(note->key, NOTE_OF_RING_LIMIT) == 0;
	for (enum loss loss = 0; loss < LOSS_KINDS; loss++) {
		uint64_t count = saturating_add(ledger->counts[loss], note->number);

		if (strcmp(note->key, descriptions[loss].key) != 0)
			continue;
		if (note->text[0])
			TRY(ledger_add_detail(ledger, loss, "%s", note->text));
		ledger->counts[loss] = count;
	}
	return NULL;
}

static bool has_detail(const struct ledger *ledger, const struct ledger_detail *wanted)
{
	vec_for_each(detail, &ledger->details) {
		if (detail->loss == wanted->loss && strcmp(detail->text, wanted->text) == 0)
			return true;
	}
	return false;
}

struct error *ledger_add(struct ledger *ledger, const struct ledger *other)
{
	vec_for_each(detail, &other->details) {
		if (has_detail(ledger, detail))
			continue;
		TRY(ledger_add_detail(ledger, detail->loss, "%s", detail->text));
		ledger->counts[detail->loss]--; /* it is among the counts below */
	}
	for (enum loss loss = 0; loss < LOSS_KINDS; loss++)
		ledger->counts[loss] = saturating_add(ledger->counts[loss], other->counts[loss]);
	for (enum truncation cause = 0; cause < TRUNCATION_CAUSES; cause++)
		ledger->truncations.by_cause[cause] += other->truncations.by_cause[cause];
	vec_for_each(text, &other->notices)
		TRY(add_notice(ledger, *text));
	ledger->rings_are_at_limit |= other->rings_are_at_limit;
	ledger->lost_with_room = saturating_add(ledger->lost_with_room, other->lost_with_room);
	ledger->aux_records += other->aux_records;
	return NULL;
}

bool record_gap_decode(const struct record *record, struct record_gap *gap)
{
	uint32_t type = record_type(record->bytes);
	struct record_stamp stamp;
	uint64_t count = 0;

	/* A LOST_SAMPLES without a time is a total, and one that a filter caused is no loss. */
	if (type == PERF_RECORD_LOST_SAMPLES ?
		    !record->time || (record_misc(record->bytes) & LOST_SAMPLES_MISC_FILTERED) :
		    type != PERF_RECORD_LOST && type != PERF_RECORD_THROTTLE)
		return false;
	if (!record->event || !stamp_decode(&record->event->attr, record->bytes, &stamp))
		return false;
	if (type == PERF_RECORD_LOST && !lost_decode(record->bytes, &count))
		return false;
	*gap = (struct record_gap){ event_has(record->event, PERF_SAMPLE_CPU) ? stamp.cpu : NO_ID,
				    record->time, type == PERF_RECORD_THROTTLE, count, stamp.tid };
	return true;
}

static struct error *read_lost(struct ledger *ledger, const struct record *record)
{
	uint64_t *sum = &ledger->counts[LOSS_SAMPLES];
	uint64_t count;

	if (!lost_decode(record->bytes, &count))
		return record_damaged(record);
	if (record_misc(record->bytes) & LOST_SAMPLES_MISC_FILTERED)
		return NULL;
	if (record_type(record->bytes) == PERF_RECORD_LOST)
		sum = &ledger->lost_as_announced;
	else if (record_is_loss_total(record))
		sum = &ledger->lost_in_total;
	*sum = saturating_add(*sum, count);
	if (record_is_loss_total(record) &&
	    (record_misc(record->bytes) & LOST_SAMPLES_MISC_HAD_ROOM))
		ledger->lost_with_room = saturating_add(ledger->lost_with_room, count);
	ledger->counts[LOSS_RECORDS] = MAX(ledger->lost_as_announced, ledger->lost_in_total);
	return NULL;
}

static struct error *read_aux(struct ledger *ledger, const struct record *record)
{
	struct aux_record aux;

	if (!aux_decode(record->bytes, &aux))
		return record_damaged(record);
	ledger->aux_records++;
	ledger->counts[LOSS_AUX_TRUNCATED] += !!(aux.flags & PERF_AUX_FLAG_TRUNCATED);
	ledger->counts[LOSS_AUX_PARTIAL] += !!(aux.flags & PERF_AUX_FLAG_PARTIAL);
	ledger->counts[LOSS_AUX_COLLISIONS] += !!(aux.flags & PERF_AUX_FLAG_COLLISION);
	return NULL;
}

struct error *ledger_read_record(struct ledger *ledger, const struct record *record)
{
	uint32_t type = record_type(record->bytes);

	if (type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES)
		return read_lost(ledger, record);
	if (type == PERF_RECORD_AUX)
		return read_aux(ledger, record);
	if (type == PERF_RECORD_THROTTLE)
		ledger->counts[LOSS_THROTTLED]++;
	else if (type == PERF_RECORD_SAMPLE && !record->event)
		ledger->counts[LOSS_UNOWNED_SAMPLES]++;
	else if (type == RECORD_AUXTRACE)
		ledger->counts[LOSS_UNDECODED_TRACES]++;
	else if (type == RECORD_AUXTRACE_ERROR)
		ledger->counts[LOSS_TRACE_ERRORS]++;
	else if (!record_type_name(type) && !is_simpleperf_record(type))
		ledger->counts[LOSS_UNKNOWN_RECORDS]++;
	return NULL;
}

void ledger_forget(struct ledger *ledger, enum loss loss)
{
	size_t kept = 0;

	vec_for_each(detail, &ledger->details) {
		if (detail->loss == loss)
			free(detail->text);
		else
			ledger->details.items[kept++] = *detail;
	}
	ledger->details.count = kept;
	ledger->counts[loss] = 0;
}
