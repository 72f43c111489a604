/* A sample's data source, which says where a memory access was served, in perf's words. */
#pragma once

#include "base/buffer.h"

/* Such as "L1 hit" or "Remote RAM hit". */
void data_source_put_level(uint64_t source, struct buffer *out);
/* All its parts: "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK N/A". */
void data_source_put(uint64_t source, struct buffer *out);
