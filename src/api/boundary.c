#include "api/boundary.h"

#include "base/version.h"
#include "symbols/store.h"

#include <errno.h>

/* Far more than any version's options, so that a size that was never set is not followed. */
#define OPTIONS_SIZE_MAX 4096

const char *kymo_version(void)
{
	return KYMO_VERSION;
}

static const struct error *error_of(const struct kymo_error *error)
{
	return (const struct error *)error;
}

const char *kymo_error_message(const struct kymo_error *error)
{
	return error_of(error)->message;
}

enum kymo_cause kymo_error_cause(const struct kymo_error *error)
{
	static const enum kymo_cause causes[] = { [ERROR_FAILED] = KYMO_FAILED,
						  [ERROR_USAGE] = KYMO_BAD_REQUEST,
						  [ERROR_NO_MEMORY] = KYMO_NO_MEMORY };

	return causes[error_of(error)->kind];
}

int kymo_error_errno(const struct kymo_error *error)
{
	return error_of(error)->errnum;
}

void kymo_error_destroy(struct kymo_error *error)
{
	error_destroy((struct error *)error);
}

struct error *options_import(void *own, size_t own_size, const void *given, size_t least_size)
{
	if (!given)
		return NULL;

	size_t size = *(const size_t *)given;

	if (size < least_size || size > OPTIONS_SIZE_MAX)
		return error_usage("the options have a size of %zu; set it to their sizeof", size);
	for (size_t i = own_size; i < size; i++) {
		if (((const uint8_t *)given)[i])
			return error_usage("the options use a member that libkymo " KYMO_VERSION
					   " lacks; install a later one");
	}
	memcpy(own, given, MIN(size, own_size));
	return NULL;
}

static struct error *keep(const char **text, struct arena *strings)
{
	if (*text)
		TRY_ALLOC(*text = arena_copy(strings, *text, strlen(*text)));
	return NULL;
}

struct error *search_paths_import(struct search_paths *search, struct arena *strings)
{
	const char **given[] = { &search->root, &search->kallsyms, &search->vmlinux };
	struct path store;

	for (size_t i = 0; i < ARRAY_SIZE(given); i++) {
		if (*given[i] && access(*given[i], R_OK) < 0)
			return error_system(errno, "%s", *given[i]);
		TRY(keep(given[i], strings));
	}
	search->store = store_default(&store);
	return keep(&search->store, strings);
}
