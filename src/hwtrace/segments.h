/* Cuts a stream at its gaps, and then into parts that can be decoded each on its own. */
#pragma once

#include "hwtrace/path.h"

typedef VEC(struct segment) segment_list;

/*
 * Appends the stream's segments, whose times do not fall. A gap with nothing to decode before it
 * gets an empty one. What comes before PT's first sync point, and after a gap, is passed over.
 */
MUST_USE struct error *stream_cut(const struct trace_stream *stream,
				  const struct trace_context *context, struct path_finder *finder,
				  segment_list *segments);
