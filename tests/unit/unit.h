/* What every unit test needs: cmocka, assertions on errors, and seeded random numbers. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "base/util.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define RUN_TESTS(...) \
	int main(void) \
	{ \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
\
		return cmocka_run_group_tests(tests, NULL, NULL); \
	}

#define assert_ok(call) \
	do { \
		struct error *unexpected_ = (call); \
		if (unexpected_) { \
			fail_msg("%s", unexpected_->message); \
			abort(); /* not reached; cmocka does not tell the analyser so */ \
		} \
	} while (0)

#define assert_fails_with(call, words) \
	do { \
		struct error *expected_ = (call); \
		if (!expected_ || !strstr(expected_->message, words)) \
			fail_msg("wanted '%s', got '%s'", words, \
				 expected_ ? expected_->message : "success"); \
		error_destroy(expected_); \
	} while (0)

/* SplitMix64. */
static inline uint64_t random_word(uint64_t *seed)
{
	uint64_t word = *seed += 0x9e3779b97f4a7c15;

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return random_word(seed) % limit;
}
