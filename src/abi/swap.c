#include "abi/swap.h"

#include "abi/sample.h"
#include "abi/sideband.h"

#include <endian.h>

#define WORD sizeof(uint64_t)

/* The fields at the start of each record's body, as their sizes in bytes. Strings follow them. */
static const char *const layouts[RECORD_KERNEL_END] = {
	[PERF_RECORD_MMAP] = "44888",
	[PERF_RECORD_LOST] = "88",
	[PERF_RECORD_COMM] = "44",
	[PERF_RECORD_EXIT] = "44448",
	[PERF_RECORD_THROTTLE] = "888",
	[PERF_RECORD_UNTHROTTLE] = "888",
	[PERF_RECORD_FORK] = "44448",
	[PERF_RECORD_READ] = "44*", /* the star stands for words up to the trailer */
	[PERF_RECORD_MMAP2] = "44888448844",
	[PERF_RECORD_AUX] = "888",
	[PERF_RECORD_ITRACE_START] = "44",
	[PERF_RECORD_LOST_SAMPLES] = "8",
	[PERF_RECORD_SWITCH_CPU_WIDE] = "44",
	[PERF_RECORD_NAMESPACES] = "44*",
	[PERF_RECORD_KSYMBOL] = "8422",
	[PERF_RECORD_BPF_EVENT] = "224",
	[PERF_RECORD_CGROUP] = "8",
	[PERF_RECORD_TEXT_POKE] = "822",
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = "8",
	[RECORD_CALLCHAIN_DEFERRED] = "*",
};
static const char mmap2_with_build_id[] = "44888"
					  "111111111111111111111111"
					  "44";

static void reverse(void *field, size_t size)
{
	for (uint8_t *low = field, *high = low + size - 1; low < high; low++, high--) {
		uint8_t byte = *low;

		*low = *high;
		*high = byte;
	}
}

/* Swaps the next field, and returns its new value if it is a word or half a word. */
static uint64_t swap_field(struct cursor *cursor, size_t size)
{
	struct bytes field = cursor_bytes(cursor, size);

	if (!field.size)
		return 0;
	reverse((uint8_t *)field.data, size);
	return size == WORD ? load_u64(field.data) : size == WORD / 2 ? load_u32(field.data) : 0;
}

static void swap_words(struct cursor *cursor, uint64_t count)
{
	for (; count && cursor_left(cursor); count--)
		swap_field(cursor, WORD);
}

static void swap_layout(struct cursor *cursor, const char *layout)
{
	for (; *layout; layout++) {
		if (*layout == '*')
			swap_words(cursor, UINT64_MAX);
		else
			swap_field(cursor, (size_t)(*layout - '0'));
	}
}

/* Compilers fill a word's bit fields from the low end on little-endian hosts, else from the top. */
static uint64_t mirror_fields(uint64_t word, const uint8_t *widths, size_t count)
{
	uint64_t mirrored = 0;

	for (unsigned i = 0, low = 0; low < 64; i++) {
		unsigned width = i < count ? widths[i] : 1;
		unsigned high = 64 - low - width;
		unsigned from = BYTE_ORDER == LITTLE_ENDIAN ? high : low;

		mirrored |= (word >> from & (BIT(width) - 1)) << (low + high - from);
		low += width;
	}
	return mirrored;
}

static void swap_bit_fields(struct cursor *cursor, const uint8_t *widths, size_t count)
{
	uint8_t *at = (uint8_t *)cursor->at;
	uint64_t word = mirror_fields(swap_field(cursor, WORD), widths, count);

	if (!cursor->failed)
		memcpy(at, &word, WORD);
}

void attr_swap(struct perf_event_attr *attr)
{
	/* Of the flags, only precise_ip is wider than a bit. */
	static const uint8_t flag_widths[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2 };
	struct cursor cursor = cursor_over(attr, sizeof(*attr));

	swap_layout(&cursor, "448888");
	swap_bit_fields(&cursor, flag_widths, ARRAY_SIZE(flag_widths));
	swap_layout(&cursor, "44888844842244*");
}

/* Samples and trailers have these in the same order. */
static void swap_identification(struct cursor *cursor, uint64_t type)
{
	swap_layout(cursor, type & PERF_SAMPLE_TID ? "44" : "");
	swap_words(cursor, __builtin_popcountll(type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
							PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	swap_layout(cursor, type & PERF_SAMPLE_CPU ? "44" : "");
}

static void swap_read(struct cursor *cursor, uint64_t format)
{
	uint64_t counters = format & PERF_FORMAT_GROUP ? swap_field(cursor, WORD) : 1;

	swap_words(cursor, read_time_words(format) + counters * read_words_per_counter(format));
}

static void swap_branches(struct cursor *cursor, uint64_t branch_type)
{
	/* Mispredicted, predicted, in a transaction, aborted, cycles, type, and later additions. */
	static const uint8_t flag_widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };
	uint64_t count = swap_field(cursor, WORD);

	swap_words(cursor, !!(branch_type & PERF_SAMPLE_BRANCH_HW_INDEX));
	for (uint64_t i = 0; i < count && cursor_left(cursor); i++) {
		swap_words(cursor, 2);
		swap_bit_fields(cursor, flag_widths, ARRAY_SIZE(flag_widths));
	}
	swap_words(cursor, branch_type & BRANCH_SAMPLE_COUNTERS ? count : 0);
}

static void swap_registers(struct cursor *cursor, uint64_t mask)
{
	if (swap_field(cursor, WORD) != PERF_SAMPLE_REGS_ABI_NONE)
		swap_words(cursor, __builtin_popcountll(mask));
}

static void swap_sample(const struct perf_event_attr *attr, struct cursor *cursor)
{
	uint64_t type = attr->sample_type;

	swap_words(cursor, __builtin_popcountll(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)));
	swap_identification(cursor, type);
	swap_words(cursor, !!(type & PERF_SAMPLE_PERIOD));
	if (type & PERF_SAMPLE_READ)
		swap_read(cursor, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		swap_words(cursor, swap_field(cursor, WORD));
	if (type & PERF_SAMPLE_RAW)
		cursor_skip(cursor, swap_field(cursor, sizeof(uint32_t)));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		swap_branches(cursor, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		swap_registers(cursor, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER) {
		uint64_t size = swap_field(cursor, WORD);

		swap_words(cursor, size ? size / WORD + 1 : 0);
	}
	swap_words(cursor, !!(type & PERF_SAMPLE_WEIGHT_TYPE) + !!(type & PERF_SAMPLE_DATA_SRC) +
				   !!(type & PERF_SAMPLE_TRANSACTION));
	if (type & PERF_SAMPLE_REGS_INTR)
		swap_registers(cursor, attr->sample_regs_intr);
	swap_words(cursor,
		   __builtin_popcountll(type & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
						PERF_SAMPLE_DATA_PAGE_SIZE |
						PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX)));
}

static void swap_sideband(const struct perf_event_attr *attr, uint8_t *record)
{
	struct cursor body = record_body(record);
	uint32_t type = record_type(record);
	const char *layout = layouts[type] ?: "";

	if (type == PERF_RECORD_MMAP2 && (record_misc(record) & PERF_RECORD_MISC_MMAP_BUILD_ID))
		layout = mmap2_with_build_id;
	if (cursor_left(&body) < stamp_size(attr))
		return;

	struct cursor fields = cursor_slice(&body, cursor_left(&body) - stamp_size(attr));

	swap_layout(&fields, layout);
	swap_identification(&body, attr->sample_type & ~(uint64_t)PERF_SAMPLE_ADDR);
	swap_words(&body, 1); /* the identifier, if anything is left */
}

void record_swap(const struct event_table *events, uint8_t *record)
{
	struct cursor cursor = cursor_over(record, RECORD_HEADER_SIZE);

	swap_layout(&cursor, "422");

	uint32_t type = record_type(record);
	const struct event *event =
		type < RECORD_KERNEL_END ? event_table_owner_of_swapped(events, record) : NULL;

	cursor = record_body(record);
	if (event && type == PERF_RECORD_SAMPLE)
		swap_sample(&event->attr, &cursor);
	else if (event)
		swap_sideband(&event->attr, record);
}
