/* The library is loaded on request only, since it brings curl and dozens of others with it. */
#include "symbols/debuginfod.h"

#include "base/cleanup.h"
#include "base/optional_library.h"

#define LIBRARY ((struct optional_library){ "libdebuginfod.so.1", "libdebuginfod1" })

typedef int find_fn(void *client, const unsigned char *id, int id_size, char **path);

struct debuginfod {
	void *(*begin)(void);
	find_fn *find_executable;
	find_fn *find_debuginfo;
	void (*end)(void *client);
};

static struct error *load(struct debuginfod *to)
{
	const struct binding bindings[] = {
		BINDING(to, "debuginfod_", begin),
		BINDING(to, "debuginfod_", find_executable),
		BINDING(to, "debuginfod_", find_debuginfo),
		BINDING(to, "debuginfod_", end),
		{ 0 },
	};

	return optional_library_bind(LIBRARY, bindings);
}

struct error *debuginfod_check(void)
{
	struct debuginfod library;

	return load(&library);
}

const char *debuginfod_fetch(enum debuginfod_kind kind, const struct build_id *id,
			     struct path *path)
{
	struct debuginfod library;

	path->text[0] = '\0';
	if (!id->size)
		return path->text;

	struct error *error = load(&library);
	void *client = error ? NULL : library.begin();

	error_destroy(error);
	if (client) {
		find_fn *find = kind == DEBUGINFOD_EXECUTABLE ? library.find_executable :
								library.find_debuginfo;
		AUTO_FREE char *found = NULL;
		AUTO_CLOSE int fd = find(client, id->bytes, id->size, &found);

		if (fd >= 0)
			path_format(path, "%s", found);
		library.end(client);
	}
	return path->text;
}
