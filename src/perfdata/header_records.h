/* Records that describe the recording. In pipe mode they take the place of the whole header. */
#pragma once

#include "stream/source.h"

/*
 * Applies the record if it is such a one; its body is still in the file's byte order. After the
 * first sample, set `only_events`: by then other threads are reading the rest of the description.
 */
MUST_USE struct error *header_record_apply(const struct record *record, bool swap, bool only_events,
					   struct source *source);
