#include "unit.h"

#include "capture/rings/drain.h"

#define RING_SIZE 256

struct kernel {
	struct perf_event_mmap_page control;
	uint8_t data[RING_SIZE];
	uint8_t sent; /* each record is filled with its number */
	uint8_t received;
};

static bool produce(struct kernel *kernel, uint16_t size)
{
	struct perf_event_header header = { .type = PERF_RECORD_SAMPLE, .size = size };
	uint64_t head = kernel->control.data_head;

	if (head + size - kernel->control.data_tail > RING_SIZE)
		return false;
	for (size_t i = 0; i < size; i++)
		kernel->data[(head + i) % RING_SIZE] = kernel->sent;
	memcpy(kernel->data + head % RING_SIZE, &header, sizeof(header));
	kernel->sent++;
	kernel->control.data_head += size;
	return true;
}

/* The producer takes all the room that it is given while the record is still being read. */
static struct error *consume(void *context, const uint8_t *record)
{
	struct kernel *kernel = context;

	while (produce(kernel, 16))
		;
	for (size_t i = RECORD_HEADER_SIZE; i < record_size(record); i++)
		assert_int_equal(record[i], kernel->received);
	kernel->received++;
	return NULL;
}

TEST(records_come_whole_and_in_order_across_the_wrap)
{
	struct kernel kernel = { 0 };
	struct ring ring = { &kernel.control, kernel.data, RING_SIZE };
	uint64_t seed = 4;

	for (int round = 0; round < 1000; round++) {
		produce(&kernel, (uint16_t)(16 + 8 * random_below(&seed, 12)));

		uint8_t sent = kernel.sent;

		assert_ok(ring_drain(&ring, consume, &kernel));
		assert_int_equal(kernel.received, sent);
	}
	assert_true(kernel.control.data_tail > 100 * RING_SIZE);
}

static struct error *ignore(__attribute__((unused)) void *context,
			    __attribute__((unused)) const uint8_t *record)
{
	return NULL;
}

TEST(a_ring_remembers_that_it_once_had_no_room_for_a_large_record)
{
	static uint8_t data[128 * KIB];
	struct perf_event_header header = { .type = PERF_RECORD_SAMPLE, .size = 32 * KIB };
	struct perf_event_mmap_page control = { .data_head = header.size };
	struct ring ring = { &control, data, sizeof(data) };

	for (size_t at = 0; at < sizeof(data); at += header.size)
		memcpy(data + at, &header, sizeof(header));
	assert_ok(ring_drain(&ring, ignore, NULL));
	assert_true(ring_has_had_room(&ring));
	control.data_head = sizeof(data);
	assert_false(ring_has_had_room(&ring));
	assert_ok(ring_drain(&ring, ignore, NULL));
	control.data_head += header.size;
	assert_ok(ring_drain(&ring, ignore, NULL));
	assert_false(ring_has_had_room(&ring));
}

TEST(threads_that_share_out_rings_lose_nothing_and_keep_each_in_order)
{
	enum { RINGS = 64 };
	static struct kernel kernels[RINGS];
	static const struct event_table no_events;
	struct ring rings[RINGS];
	AUTO_FREE ring_list list = { 0 };
	AUTO(drain_deinit) struct drain drain = { .events = &no_events };
	size_t produced = 0;
	uint64_t seed = 5;

	for (size_t i = 0; i < RINGS; i++) {
		rings[i] = (struct ring){ &kernels[i].control, kernels[i].data, RING_SIZE };
		assert_ok(vec_push(&list, &rings[i]));
	}
	for (int pass = 0; pass < 50; pass++) {
		for (int i = 0; i < 2 * RINGS; i++) {
			struct kernel *kernel = &kernels[random_below(&seed, RINGS)];
			uint64_t head = kernel->control.data_head;

			if (produce(kernel, 32)) {
				kernel->data[head % RING_SIZE + 31] = (uint8_t)(kernel - kernels);
				produced++;
			}
		}
		assert_ok(drain_rings(&drain, &list, 1 + pass % 4));
	}
	assert_int_equal(drain.records.count, produced);
	vec_for_each(record, &drain.records)
		assert_int_equal(record->bytes[RECORD_HEADER_SIZE],
				 kernels[record->bytes[31]].received++);
}

RUN_TESTS(cmocka_unit_test(records_come_whole_and_in_order_across_the_wrap),
	  cmocka_unit_test(a_ring_remembers_that_it_once_had_no_room_for_a_large_record),
	  cmocka_unit_test(threads_that_share_out_rings_lose_nothing_and_keep_each_in_order))
