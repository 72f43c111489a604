/* The library is loaded on request only, since it brings curl and dozens of others with it. */
#include "symbols/debuginfod.h"

#include "base/cleanup.h"

#include <dlfcn.h>

#define LIBRARY "libdebuginfod.so.1"

typedef void *begin_fn(void);
typedef int find_fn(void *client, const unsigned char *id, int id_size, char **path);
typedef void end_fn(void *client);

/* It stays loaded; asking again costs nothing. */
static void *load_library(void)
{
	return dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
}

struct error *debuginfod_check(void)
{
	return load_library() ?
		       NULL :
		       error_failed("cannot load " LIBRARY " (%s); Debian has it in libdebuginfod1",
				    dlerror());
}

const char *debuginfod_fetch(enum debuginfod_kind kind, const struct build_id *id,
			     struct path *path)
{
	const char *finder = kind == DEBUGINFOD_EXECUTABLE ? "debuginfod_find_executable" :
							     "debuginfod_find_debuginfo";
	void *library = id->size ? load_library() : NULL;
	AUTO_FREE char *found = NULL;

	path->text[0] = '\0';
	if (!library)
		return path->text;

	begin_fn *begin = (begin_fn *)dlsym(library, "debuginfod_begin");
	find_fn *find = (find_fn *)dlsym(library, finder);
	end_fn *end = (end_fn *)dlsym(library, "debuginfod_end");
	void *client = begin && find && end ? begin() : NULL;

	if (client) {
		AUTO_CLOSE int fd = find(client, id->bytes, id->size, &found);

		if (fd >= 0)
			path_format(path, "%s", found);
		end(client);
	}
	return path->text;
}
