/*
 * The late sections of a pipe, such as its symbols. They travel as the bodies of FINISHED_ROUND
 * records after the last sample: perf gives up on a pipe at an unknown record or section, but does
 * not look inside a round.
 *
 * Joined, the bodies are a list of { u64 feature, size; contents, padded to 8 }. One more round
 * ends the pipe, with { u64 size of those records; "KYMOTAIL" }, so that a reader who has the whole
 * pipe in a file finds the names before it needs them.
 */
#pragma once

#include "base/buffer.h"
#include "stream/ledger.h"
#include "stream/recording_info.h"

MUST_USE struct error *pipe_tail_encode(const struct recording_info *info, struct buffer *out);
/* Does nothing if `file` ends in another way. Damage enters the ledger, and is no error. */
MUST_USE struct error *pipe_tail_decode(struct bytes file, bool swap, struct recording_info *info,
					struct ledger *ledger);
