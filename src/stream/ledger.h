/*
 * The ledger of losses: everything that makes a result less than the whole truth is counted here,
 * and every command shows it. A zeroed ledger is clean.
 */
#pragma once

#include "abi/stack_marks.h"
#include "stream/record.h"
#include "stream/recording_info.h"
#include "symbols/binary_set.h"

enum loss {
	LOSS_RECORDS, /* the kernel dropped them, usually because a ring was full */
	LOSS_SAMPLES, /* the hardware dropped them */
	LOSS_THROTTLED,
	LOSS_LATE_RECORDS,
	LOSS_TRUNCATED_STACKS,
	LOSS_BROKEN_CHAINS,
	LOSS_BACKWARD_COUNTERS,
	LOSS_SPANNING_DELTAS,
	LOSS_UNPAIRED,
	LOSS_UNPAIRED_SYSCALLS,
	LOSS_UNENDED_WAITS,
	LOSS_UNTIMED_CALLS,
	LOSS_UNENDED_CALLS,
	LOSS_UNTIMED_LOCKS,
	LOSS_NEGATIVE_WEIGHTS,
	LOSS_UNSEEN_WAKEUPS,
	LOSS_UNTIMED_SWITCHES,
	LOSS_UNTIMED_DELAYS,
	LOSS_UNFINISHED_RECORDING,
	LOSS_CUT_RECORDING,
	LOSS_UNKNOWN_RECORDS,
	LOSS_UNKNOWN_SECTIONS,
	LOSS_DAMAGED_SECTIONS,
	LOSS_UNOWNED_SAMPLES,
	LOSS_AUX_TRUNCATED,
	LOSS_AUX_PARTIAL,
	LOSS_AUX_COLLISIONS,
	LOSS_TRACE_ERRORS,
	LOSS_UNDECODED_TRACES,
	LOSS_UNKNOWN_THREADS,
	LOSS_MISSING_BINARIES,
	LOSS_CHANGED_BINARIES,
	LOSS_MISSING_JIT_MAPS,
	LOSS_UNTIMED_JITDUMPS,
	LOSS_HIDDEN_KERNEL,
	LOSS_REFUSED_SYMBOL_LISTS,
	LOSS_MAPPINGS,
	LOSS_UNSAMPLED_TIME,
	LOSS_UNSAMPLED_EVENTS,
	LOSS_UNREADABLE_DEBUG_INFO,
	LOSS_RUNTIME_FRAMES,
	LOSS_GUEST_SYMBOLS,
	LOSS_KINDS,
};

struct loss_description {
	const char *key; /* in machine-readable output */
	const char *one; /* follows the count */
	const char *many;
	const char *cure;
	const char *share; /* if given, it is told as "SHARE 2 times out of 3" AUX records */
	const char *cure_at_ring_limit; /* replaces a cure that asks for larger rings */
};

struct ledger_detail {
	enum loss loss;
	char *text;
};

/* What readers put before a notice of the recorder's. */
#define NOTICE_LEAD "when it was recorded: "

struct truncation_counts {
	uint64_t by_cause[TRUNCATION_CAUSES];
};

struct ledger {
	uint64_t counts[LOSS_KINDS];
	VEC(struct ledger_detail) details; /* which binary, at what offset */
	VEC(char *) notices; /* that the recorder gave, such as its fall-backs */
	struct truncation_counts truncations;
	uint64_t aux_records;
	uint64_t lost_as_announced; /* by LOST records */
	uint64_t lost_in_total; /* by the events' own counts */
	uint64_t lost_with_room; /* the part of that total for which no full ring is to blame */
	bool rings_are_at_limit; /* of locked memory, so that a larger -m would be refused */
};

const struct loss_description *loss_describe(enum loss loss);
/* What follows the count: "stack truncated" or "stacks truncated". */
const char *loss_noun(enum loss loss, uint64_t count);

void ledger_deinit(struct ledger *ledger);

/* Adds another's counts, and those of its details that are new. */
MUST_USE struct error *ledger_add(struct ledger *ledger, const struct ledger *other);
/* Adds them, and zeroes `counts`. */
void ledger_take_truncations(struct ledger *ledger, struct truncation_counts *counts);
/* Whether it has a loss that larger rings would have prevented, had they been allowed. */
bool ledger_blames_ring_limit(const struct ledger *ledger);
const char *ledger_general_cure(const struct ledger *ledger, enum loss loss);
/* For those who cannot show details: of truncated stacks, it is that of the commonest cause. */
const char *ledger_cure(const struct ledger *ledger, enum loss loss);
typedef void detail_visitor(void *context, const char *text);
void ledger_visit_details(const struct ledger *ledger, enum loss loss, detail_visitor *visit,
			  void *context);
/* Takes out a kind of loss, with its details, so that it can be counted again. */
void ledger_forget(struct ledger *ledger, enum loss loss);
/* A note of a loss adds its number to the count, and its text, if it has any, to the details. */
MUST_USE struct error *ledger_read_note(struct ledger *ledger, const struct note *note);
/* Counts one loss, and keeps a few words about it. */
MUST_USE PRINTF_LIKE(3) struct error *ledger_add_detail(struct ledger *ledger, enum loss loss,
							const char *format, ...);
/*
 * A LOST record needs a later record to carry it, so it misses the losses at the very end.
 * Recorders therefore also give each event's own total, as a LOST_SAMPLES without a time.
 */
static inline bool record_is_loss_total(const struct record *record)
{
	return record_type(record->bytes) == PERF_RECORD_LOST_SAMPLES && !record->time &&
	       record->event && (record->event->attr.read_format & PERF_FORMAT_LOST);
}

/* The kernel's word that it left records out. They lie between its CPU's last record and this. */
struct record_gap {
	uint32_t cpu; /* NO_ID if the recording does not say */
	uint64_t time;
	bool is_throttling; /* only an event that takes too many samples has paused */
	uint64_t records; /* 0 if the kernel does not say how many */
	uint32_t tid; /* of the thread whose record found room again */
};

/* False if the record announces no gap. */
bool record_gap_decode(const struct record *record, struct record_gap *gap);
/* Whether the events' own totals tell of lost records that no gap has announced yet. */
static inline bool ledger_has_unplaced_loss(const struct ledger *ledger)
{
	return ledger->lost_in_total > ledger->lost_as_announced;
}

/* Counts what the record says was lost, if anything. */
MUST_USE struct error *ledger_read_record(struct ledger *ledger, const struct record *record);
/* Counts the binaries that were needed and could not be had, in place of any earlier count. */
MUST_USE struct error *ledger_read_binaries(struct ledger *ledger, struct binary_set *binaries);
/* For a recorder: notes the JIT logs that it found faulty, since readers may not find them at all.
 */
MUST_USE struct error *note_list_faults(struct binary_set *binaries, struct recording_info *info);
