/* Reads all of a perf.data file but its records: the header, the events and the sections. */
#pragma once

#include "base/cursor.h"
#include "perfdata/format.h"
#include "stream/ledger.h"
#include "stream/recording_info.h"

/* Far above any real recording, and low enough that a damaged count costs nothing. */
#define MAX_EVENTS 65536
#define MAX_EVENT_IDS (16 * MIB)
#define MAX_ATTR_SIZE 4096

struct file_layout {
	bool swap;
	bool is_pipe; /* the events and sections come as records */
	bool is_directory; /* more records lie in the files data.0, data.1 and so on */
	bool has_open_end; /* the ledger knows that the records may end anywhere */
	uint64_t data_start; /* these two lie within the file */
	uint64_t data_end;
};

MUST_USE struct error *header_read(struct bytes file, struct file_layout *layout,
				   struct recording_info *info, struct ledger *ledger);

/* Adds an event whose ids are all that is left in `ids`. An error names `offset`. */
MUST_USE struct error *header_add_event(const struct perf_event_attr *attr, struct cursor *ids,
					uint64_t offset, struct recording_info *info);
/* Before EVENT_DESC there was this: a config, and the name of the tracepoint that has it. */
MUST_USE struct error *header_name_tracepoint(struct cursor entry, struct recording_info *info);
