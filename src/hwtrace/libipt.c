#include "hwtrace/libipt.h"

#include <dlfcn.h>
#include <stdbool.h>

#define LIBRARY "libipt.so.2"

#define LOOK_UP(name) is_whole = is_whole && (ipt->name = dlsym(library, "pt_" #name));

struct error *libipt_load(struct libipt *ipt)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	bool is_whole = library;

	LIBIPT_FUNCTIONS(LOOK_UP)
	return is_whole ? NULL :
			  error_failed("decoding Intel's traces needs libipt; install libipt2 (%s)",
				       dlerror());
}
