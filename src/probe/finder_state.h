/* The inside of a finder, for the files that implement finder.h and listings.h. */
#pragma once

#include "probe/image.h"

struct probe_finder {
	const struct finder_options *options;
	struct image image;
};
