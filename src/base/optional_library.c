#include "base/optional_library.h"

#include <dlfcn.h>
#include <string.h>

static struct error *refuse(struct optional_library library)
{
	return error_failed("cannot load %s (%s); install %s", library.file, dlerror(),
			    library.package);
}

struct error *optional_library_bind(struct optional_library library, const struct binding *bindings)
{
	void *handle = dlopen(library.file, RTLD_NOW | RTLD_NODELETE);
	struct error *error = NULL;

	if (!handle)
		return refuse(library);
	for (; bindings->symbol && !error; bindings++) {
		void *function = dlsym(handle, bindings->symbol);

		memcpy(bindings->function, (const void *)&function, sizeof(function));
		if (!function)
			error = refuse(library);
	}
	dlclose(handle);
	return error;
}
