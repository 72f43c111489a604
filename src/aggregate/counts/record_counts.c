#include "aggregate/counts/record_counts.h"

#include "abi/sample.h"
#include "abi/sideband.h"
#include "process/mapped_binary.h"

void record_counts_deinit(struct record_counts *counts)
{
	vec_deinit(&counts->by_event);
	group_deltas_deinit(&counts->deltas);
	vec_deinit(&counts->members);
}

static struct error *count_sample(struct record_counts *counts, const struct record *record,
				  struct ledger *ledger)
{
	struct sample_fields sample;
	enum truncation cause;

	if (!sample_decode(&record->event->attr, record->bytes, &sample))
		return record_damaged(record);
	if (chain_truncation(sample.chain, &cause)) {
		ledger->counts[LOSS_TRUNCATED_STACKS]++;
		ledger->truncations.by_cause[cause]++;
	}
	TRY(vec_extend_to(&counts->by_event, (size_t)record->event->index + 1));
	counts->by_event.items[record->event->index].samples++;
	return NULL;
}

static struct error *count_lost_samples(struct record_counts *counts, const struct record *record)
{
	uint64_t lost;

	if (record_misc(record->bytes) & LOST_SAMPLES_MISC_FILTERED ||
	    !lost_decode(record->bytes, &lost))
		return NULL;
	TRY(vec_extend_to(&counts->by_event, (size_t)record->event->index + 1));
	counts->by_event.items[record->event->index].lost_samples += lost;
	return NULL;
}

static struct error *count_record(struct record_counts *counts, const struct record *record,
				  struct ledger *ledger)
{
	uint32_t type = record_type(record->bytes);

	counts->total++;
	if (record_type_name(type))
		counts->by_type[type]++;
	else
		counts->unknown++;
	if (type == PERF_RECORD_SAMPLE && record->event)
		return count_sample(counts, record, ledger);
	if (type == PERF_RECORD_LOST_SAMPLES && record->event)
		TRY(count_lost_samples(counts, record));
	/* A hardware trace is not skipped here: counting it is all that was asked. */
	return type == RECORD_AUXTRACE ? NULL : ledger_read_record(ledger, record);
}

struct error *record_counts_collect(struct record_counts *counts, struct source *source)
{
	AUTO(source_batch_deinit) struct source_batch batch = { 0 };

	while (!batch.is_last) {
		record_list_release(&batch.records);
		TRY(source->read(source, &batch));
		vec_for_each(record, &batch.records) {
			TRY(count_record(counts, record, &source->ledger));
			if (record_type(record->bytes) != PERF_RECORD_SAMPLE)
				TRY(group_deltas_apply(&counts->deltas, record));
			else if (record->event && event_reads_counters(record->event))
				TRY(group_deltas_read(&counts->deltas, &source->info.events, record,
						      &source->ledger, &counts->members));
		}
	}
	return vec_extend_to(&counts->by_event, source->info.events.events.count);
}
