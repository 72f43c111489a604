/* SDT markers: the probe points that a program declares with <sys/sdt.h>. */
#pragma once

#include "probe/image.h"

/* Appends every site of every marker. The image is open. */
MUST_USE struct error *markers_list(struct image *image, probe_definitions *definitions);
