/* Numbers with a fraction, as programs write them, whatever the locale's decimal mark is. */
#pragma once

#include <stdint.h>

/* As strtod() in the C locale. `end` may be NULL. */
double real_parse(const char *text, const char **end);

/* Drops the fraction, and stops at the ends of the range, past which a cast is undefined. */
static inline uint64_t real_to_u64(double value)
{
	return value >= 0x1p64 ? UINT64_MAX : value > 0 ? (uint64_t)value : 0;
}
