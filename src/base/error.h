/*
 * Errors are values. A function that can fail returns `struct error *`: NULL on success, otherwise
 * an object that the caller passes on or destroys. Results come back through the last parameters.
 *
 * A message names the cause and, where there is one, the cure. It starts in lower case and has no
 * final full stop, so that callers can put their own context in front of it.
 */
#pragma once

#include <stddef.h>

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define MAKES_ERROR MUST_USE __attribute__((returns_nonnull, cold))

enum error_kind {
	ERROR_FAILED, /* the request was sound, but could not be carried out */
	ERROR_USAGE, /* the request itself is wrong */
	ERROR_NO_MEMORY,
};

struct error {
	enum error_kind kind;
	int errnum; /* the system's error number, or 0 */
	const char *message;
};

MAKES_ERROR PRINTF_LIKE(1) struct error *error_failed(const char *format, ...);
MAKES_ERROR PRINTF_LIKE(1) struct error *error_usage(const char *format, ...);
/* Ends the message with the system's text for `errnum`. */
MAKES_ERROR PRINTF_LIKE(2) struct error *error_system(int errnum, const char *format, ...);
/* Allocates nothing. */
MAKES_ERROR struct error *error_no_memory(void);
void error_destroy(struct error *error);

/* Consumes `error` and returns it with "CONTEXT: " in front. NULL stays NULL. */
MUST_USE PRINTF_LIKE(2) struct error *error_context(struct error *error, const char *format, ...);
/* Returns the first of two errors, either of which may be NULL, and destroys the other. */
MUST_USE struct error *error_first(struct error *first, struct error *second);
/* For work that is optional: swallows every error but a lack of memory. */
MUST_USE struct error *error_tolerate(struct error *error);

#define TRY(call) \
	do { \
		struct error *try_error_ = (call); \
		if (__builtin_expect(try_error_ != NULL, 0)) \
			return try_error_; \
	} while (0)

/* Evaluates an allocation, and returns from the caller if it gave NULL. */
#define TRY_ALLOC(allocation) \
	do { \
		if (!(allocation)) \
			return error_no_memory(); \
	} while (0)
