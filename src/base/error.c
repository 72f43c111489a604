#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct error no_memory = { ERROR_NO_MEMORY, 0, "out of memory" };

__attribute__((format(printf, 4, 0))) static struct error *error_create(
	enum error_kind kind, int errnum, const char *cause, const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		return error_no_memory();

	size_t size = strlen(text) + (cause ? strlen(" ()") + strlen(cause) : 0) + 1;
	struct error *error = malloc(sizeof(*error) + size);

	if (error) {
		char *message = (char *)(error + 1);

		/* After a cure, a colon would make the system's words look like part of it. */
		if (cause && strstr(text, "; "))
			snprintf(message, size, "%s (%s)", text, cause);
		else
			snprintf(message, size, "%s%s%s", text, cause ? ": " : "", cause ?: "");
		*error = (struct error){ kind, errnum, message };
	}
	free(text);
	return error ? error : error_no_memory();
}

#define CREATE_FROM_ARGUMENTS(kind, errnum, cause, format) \
	({ \
		va_list args_; \
		va_start(args_, format); \
		struct error *created_ = error_create(kind, errnum, cause, format, args_); \
		va_end(args_); \
		created_; \
	})

struct error *error_failed(const char *format, ...)
{
	return CREATE_FROM_ARGUMENTS(ERROR_FAILED, 0, NULL, format);
}

struct error *error_usage(const char *format, ...)
{
	return CREATE_FROM_ARGUMENTS(ERROR_USAGE, 0, NULL, format);
}

struct error *error_system(int errnum, const char *format, ...)
{
	char text[128];

	return CREATE_FROM_ARGUMENTS(ERROR_FAILED, errnum, strerror_r(errnum, text, sizeof(text)),
				     format);
}

struct error *error_no_memory(void)
{
	return (struct error *)&no_memory;
}

void error_destroy(struct error *error)
{
	if (error != &no_memory)
		free(error);
}

struct error *error_context(struct error *error, const char *format, ...)
{
	if (!error || error == &no_memory)
		return error;

	struct error *wrapped =
		CREATE_FROM_ARGUMENTS(error->kind, error->errnum, error->message, format);

	error_destroy(error);
	return wrapped;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_destroy(second);
	return first;
}

struct error *error_tolerate(struct error *error)
{
	if (error == &no_memory)
		return error;
	error_destroy(error);
	return NULL;
}
