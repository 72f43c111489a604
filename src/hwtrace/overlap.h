/*
 * A snapshot is a copy of a ring that is being overwritten, so the next one may begin with its end.
 * The offsets in perf's files are guesses once the ring has wrapped, so the bytes must tell.
 */
#pragma once

#include "base/util.h"

/* Without the zeros at its end that may be padding. */
struct bytes without_padding(struct bytes piece);
/* How many bytes at the start of `next` lead up to the end of `previous`; 0 if none do. */
size_t snapshot_overlap(uint32_t auxtrace_kind, struct bytes previous, struct bytes next);
