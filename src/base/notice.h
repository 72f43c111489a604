/* The library does not print. What a user should be told goes to a function of the caller's. */
#pragma once

#include "base/error.h"

/* Zeroed, it drops everything. */
struct notice_sink {
	void (*receive)(void *context, const char *text);
	void *context;
};

PRINTF_LIKE(2) void notice(const struct notice_sink *sink, const char *format, ...);
