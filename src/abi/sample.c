#include "abi/sample.h"

#include "abi/sideband.h"
#include "base/cursor.h"

#define WORD sizeof(uint64_t)
#define HEAD_FIELDS \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN)

static inline uint64_t word_if(struct cursor *cursor, uint64_t present)
{
	return present ? cursor_u64(cursor) : 0;
}

static struct bytes decode_read(struct cursor *cursor, uint64_t format)
{
	const uint8_t *start = cursor->at;
	uint64_t counters = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;

	cursor_array(cursor, read_time_words(format), WORD);
	cursor_array(cursor, counters, read_words_per_counter(format) * WORD);
	return (struct bytes){ start, (size_t)(cursor->at - start) };
}

static struct branch_stack decode_branches(struct cursor *cursor, uint64_t branch_type)
{
	struct branch_stack branches = { .count = cursor_u64(cursor) };

	branches.hardware_index = word_if(cursor, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	branches.words =
		(const void *)cursor_array(cursor, branches.count, WORDS_PER_BRANCH * WORD).data;
	if (branch_type & BRANCH_SAMPLE_COUNTERS)
		branches.counters = cursor_array(cursor, branches.count, WORD);
	return branches;
}

static struct sample_registers decode_registers(struct cursor *cursor, uint64_t mask)
{
	struct sample_registers registers = { .abi = cursor_u64(cursor) };

	if (registers.abi != PERF_SAMPLE_REGS_ABI_NONE) {
		registers.mask = mask;
		registers.values =
			(const void *)cursor_array(cursor, __builtin_popcountll(mask), WORD).data;
	}
	return registers;
}

static struct bytes decode_stack(struct cursor *cursor)
{
	struct bytes stack = cursor_bytes(cursor, cursor_u64(cursor));
	uint64_t filled = word_if(cursor, stack.size);

	if (filled > stack.size)
		cursor_fail(cursor);
	else
		stack.size = filled;
	return stack;
}

/* The fields after the call chain, which most samples lack. */
static void decode_tail(const struct perf_event_attr *attr, struct cursor *cursor,
			struct sample_fields *sample)
{
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_RAW)
		sample->raw = cursor_bytes(cursor, cursor_u32(cursor));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		sample->branches = decode_branches(cursor, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_registers = decode_registers(cursor, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		sample->stack = decode_stack(cursor);
	sample->weight = word_if(cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_source = word_if(cursor, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction = word_if(cursor, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		sample->interrupt_registers = decode_registers(cursor, attr->sample_regs_intr);
	/* This is the kernel's real order; the comment in the header of Linux 6.1 differs. */
	sample->physical_address = word_if(cursor, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = word_if(cursor, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = word_if(cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = word_if(cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		sample->aux = cursor_bytes(cursor, cursor_u64(cursor));
}

bool sample_decode(const struct perf_event_attr *attr, const uint8_t *record,
		   struct sample_fields *sample)
{
	static const struct sample_fields blank = { .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID };
	struct cursor cursor = record_body(record);
	uint64_t type = attr->sample_type;

	/* In halves, since gcc copies the whole with a string instruction, which is slow to start.
	 */
	memcpy(sample, &blank, sizeof(blank) / 2);
	memcpy((char *)sample + sizeof(blank) / 2, (const char *)&blank + sizeof(blank) / 2,
	       sizeof(blank) / 2);
	sample->misc = record_misc(record);
	sample->id = word_if(&cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(&cursor, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = cursor_u32(&cursor);
		sample->tid = cursor_u32(&cursor);
	}
	sample->time = word_if(&cursor, type & PERF_SAMPLE_TIME);
	sample->addr = word_if(&cursor, type & PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		sample->id = cursor_u64(&cursor);
	sample->stream_id = word_if(&cursor, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = cursor_u32(&cursor);
		cursor_u32(&cursor);
	}
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&cursor) : attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		sample->read = decode_read(&cursor, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		struct bytes chain = cursor_array(&cursor, cursor_u64(&cursor), WORD);

		sample->chain = (struct call_chain){ (const void *)chain.data, chain.size / WORD };
	}
	if (type & ~(uint64_t)HEAD_FIELDS)
		decode_tail(attr, &cursor, sample);
	return !cursor.failed;
}

static void put_word_if(struct buffer *out, uint64_t present, uint64_t value)
{
	if (present)
		buffer_put_u64(out, value);
}

static void encode_branches(const struct branch_stack *branches, uint64_t branch_type,
			    struct buffer *out)
{
	buffer_put_u64(out, branches->count);
	put_word_if(out, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX, branches->hardware_index);
	buffer_put(out, branches->words, branches->count * WORDS_PER_BRANCH * WORD);
	buffer_put_bytes(out, branches->counters);
}

static void encode_registers(const struct sample_registers *registers, struct buffer *out)
{
	buffer_put_u64(out, registers->abi);
	buffer_put(out, registers->values, __builtin_popcountll(registers->mask) * WORD);
}

static void encode_stack(struct bytes stack, struct buffer *out)
{
	size_t room = align_up(stack.size, WORD);

	buffer_put_u64(out, room);
	buffer_put_bytes(out, stack);
	buffer_fill(out, 0, room - stack.size);
	put_word_if(out, room, stack.size);
}

static void encode_tail(const struct perf_event_attr *attr, const struct sample_fields *sample,
			struct buffer *out)
{
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_RAW) {
		buffer_put_u32(out, (uint32_t)sample->raw.size);
		buffer_put_bytes(out, sample->raw);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		encode_branches(&sample->branches, attr->branch_sample_type, out);
	if (type & PERF_SAMPLE_REGS_USER)
		encode_registers(&sample->user_registers, out);
	if (type & PERF_SAMPLE_STACK_USER)
		encode_stack(sample->stack, out);
	put_word_if(out, type & PERF_SAMPLE_WEIGHT_TYPE, sample->weight);
	put_word_if(out, type & PERF_SAMPLE_DATA_SRC, sample->data_source);
	put_word_if(out, type & PERF_SAMPLE_TRANSACTION, sample->transaction);
	if (type & PERF_SAMPLE_REGS_INTR)
		encode_registers(&sample->interrupt_registers, out);
	put_word_if(out, type & PERF_SAMPLE_PHYS_ADDR, sample->physical_address);
	put_word_if(out, type & PERF_SAMPLE_CGROUP, sample->cgroup);
	put_word_if(out, type & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
	put_word_if(out, type & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
	if (type & PERF_SAMPLE_AUX) {
		buffer_put_u64(out, sample->aux.size);
		buffer_put_bytes(out, sample->aux);
	}
}

void sample_encode(const struct perf_event_attr *attr, const struct sample_fields *sample,
		   struct buffer *out)
{
	size_t start = record_begin(out, PERF_RECORD_SAMPLE, sample->misc);
	uint64_t type = attr->sample_type;

	put_word_if(out, type & PERF_SAMPLE_IDENTIFIER, sample->id);
	put_word_if(out, type & PERF_SAMPLE_IP, sample->ip);
	if (type & PERF_SAMPLE_TID) {
		buffer_put_u32(out, sample->pid);
		buffer_put_u32(out, sample->tid);
	}
	put_word_if(out, type & PERF_SAMPLE_TIME, sample->time);
	put_word_if(out, type & PERF_SAMPLE_ADDR, sample->addr);
	put_word_if(out, type & PERF_SAMPLE_ID, sample->id);
	put_word_if(out, type & PERF_SAMPLE_STREAM_ID, sample->stream_id);
	if (type & PERF_SAMPLE_CPU) {
		buffer_put_u32(out, sample->cpu);
		buffer_put_u32(out, 0);
	}
	put_word_if(out, type & PERF_SAMPLE_PERIOD, sample->period);
	if (type & PERF_SAMPLE_READ)
		buffer_put_bytes(out, sample->read);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		buffer_put_u64(out, sample->chain.count);
		buffer_put(out, sample->chain.entries, sample->chain.count * WORD);
	}
	encode_tail(attr, sample, out);
	record_end(out, start);
}

size_t read_count(uint64_t format, struct bytes block)
{
	size_t overhead = read_time_words(format) + !!(format & PERF_FORMAT_GROUP);
	size_t words = block.size / WORD;

	return words > overhead ? (words - overhead) / read_words_per_counter(format) : 0;
}

struct counter_value read_counter(uint64_t format, struct bytes block, size_t index)
{
	struct cursor cursor = cursor_over(block.data, block.size);
	bool is_group = format & PERF_FORMAT_GROUP;
	struct counter_value counter;

	/* A group has its times before all its values; a lone counter has them after its own. */
	if (is_group)
		cursor_array(&cursor,
			     1 + read_time_words(format) + index * read_words_per_counter(format),
			     WORD);
	counter.value = cursor_u64(&cursor);
	if (!is_group)
		cursor_array(&cursor, read_time_words(format), WORD);
	counter.id = word_if(&cursor, format & PERF_FORMAT_ID);
	counter.lost = word_if(&cursor, format & PERF_FORMAT_LOST);
	return counter;
}
