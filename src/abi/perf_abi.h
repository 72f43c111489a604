/*
 * The kernel's perf_event interface, with what Linux added after 6.1 and the record types that only
 * occur in files. Our additions have no PERF_ prefix, so that they cannot clash with newer headers.
 */
#pragma once

#include "base/util.h"

#include <linux/perf_event.h>

enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_KERNEL_END,

	RECORD_FILE_FIRST = 64, /* from here on, records come from the recorder and have no time */
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_EVENT_TYPE,
	RECORD_HEADER_TRACING_DATA,
	RECORD_HEADER_BUILD_ID,
	RECORD_FINISHED_ROUND,
	RECORD_ID_INDEX,
	RECORD_AUXTRACE_INFO,
	RECORD_AUXTRACE,
	RECORD_AUXTRACE_ERROR,
	RECORD_THREAD_MAP,
	RECORD_CPU_MAP,
	RECORD_STAT_CONFIG,
	RECORD_STAT,
	RECORD_STAT_ROUND,
	RECORD_EVENT_UPDATE,
	RECORD_TIME_CONV,
	RECORD_HEADER_FEATURE,
	RECORD_COMPRESSED,
	RECORD_FINISHED_INIT,
	RECORD_COMPRESSED2,
	RECORD_BPF_METADATA,
	RECORD_SCHEDSTAT_CPU,
	RECORD_SCHEDSTAT_DOMAIN,
	RECORD_TYPE_END,
};

/* Those of simpleperf's own records that the reader of a file uses. */
enum {
	SIMPLEPERF_RECORD_KALLSYMS = 32769,
	SIMPLEPERF_RECORD_PIECE = 32772,
	SIMPLEPERF_RECORD_END_OF_PIECES,
	SIMPLEPERF_RECORD_EVENT_IDS, /* of events that it opened after writing its header */
	SIMPLEPERF_RECORD_TRACING_DATA = 32777,
};

static inline bool is_simpleperf_record(uint32_t type)
{
	return type == SIMPLEPERF_RECORD_KALLSYMS || type == SIMPLEPERF_RECORD_TRACING_DATA ||
	       (type >= SIMPLEPERF_RECORD_PIECE && type <= SIMPLEPERF_RECORD_EVENT_IDS);
}

#define RECORD_HEADER_SIZE sizeof(struct perf_event_header)
#define RECORD_MAX_SIZE ((size_t)UINT16_MAX)

/* The largest user stack that the kernel copies into a sample. */
#define STACK_COPY_MAX 65528
/* kernel.perf_event_max_stack as shipped: the most frames in a chain that the kernel walks. */
#define DEFAULT_KERNEL_CHAIN_LIMIT 127

/* In a call chain: the user's part comes later, in a record with the cookie that follows. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

#define BRANCH_SAMPLE_COUNTERS BIT(19)
#define LOST_SAMPLES_MISC_FILTERED BIT(15) /* dropped on purpose, by a BPF filter */
#define LOST_SAMPLES_MISC_HAD_ROOM BIT(12) /* ours: no ring buffer had been nearly full */

/* Stands for a pid, tid or CPU that a record does not give. */
#define NO_ID UINT32_MAX

static inline uint32_t record_type(const uint8_t *record)
{
	return load_u32(record + offsetof(struct perf_event_header, type));
}

static inline uint16_t record_misc(const uint8_t *record)
{
	return load_u16(record + offsetof(struct perf_event_header, misc));
}

static inline uint16_t record_size(const uint8_t *record)
{
	return load_u16(record + offsetof(struct perf_event_header, size));
}

static inline unsigned misc_cpu_mode(uint16_t misc)
{
	return misc & PERF_RECORD_MISC_CPUMODE_MASK;
}
