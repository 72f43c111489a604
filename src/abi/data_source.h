/* A sample's data source, which says where a memory access was served, in perf's words. */
#pragma once

#include "base/buffer.h"

enum data_source_part {
	SOURCE_OPERATION,
	SOURCE_LEVEL,
	SOURCE_SNOOP,
	SOURCE_TLB,
	SOURCE_LOCK,
	SOURCE_BLOCK,
	SOURCE_PARTS
};

/* Such as "L1 hit" or "Remote RAM hit", for the level. */
void data_source_put_part(uint64_t source, enum data_source_part part, struct buffer *out);
/* All its parts: "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK N/A". */
void data_source_put(uint64_t source, struct buffer *out);
