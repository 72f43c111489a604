#include "abi/sideband.h"

#include <assert.h>
#include <sys/mman.h>

#define STAMP_FIELDS \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

const char *record_type_name(uint32_t type)
{
	static const char *const names[RECORD_TYPE_END] = {
		[PERF_RECORD_MMAP] = "MMAP",
		[PERF_RECORD_LOST] = "LOST",
		[PERF_RECORD_COMM] = "COMM",
		[PERF_RECORD_EXIT] = "EXIT",
		[PERF_RECORD_THROTTLE] = "THROTTLE",
		[PERF_RECORD_UNTHROTTLE] = "UNTHROTTLE",
		[PERF_RECORD_FORK] = "FORK",
		[PERF_RECORD_READ] = "READ",
		[PERF_RECORD_SAMPLE] = "SAMPLE",
		[PERF_RECORD_MMAP2] = "MMAP2",
		[PERF_RECORD_AUX] = "AUX",
		[PERF_RECORD_ITRACE_START] = "ITRACE_START",
		[PERF_RECORD_LOST_SAMPLES] = "LOST_SAMPLES",
		[PERF_RECORD_SWITCH] = "SWITCH",
		[PERF_RECORD_SWITCH_CPU_WIDE] = "SWITCH_CPU_WIDE",
		[PERF_RECORD_NAMESPACES] = "NAMESPACES",
		[PERF_RECORD_KSYMBOL] = "KSYMBOL",
		[PERF_RECORD_BPF_EVENT] = "BPF_EVENT",
		[PERF_RECORD_CGROUP] = "CGROUP",
		[PERF_RECORD_TEXT_POKE] = "TEXT_POKE",
		[PERF_RECORD_AUX_OUTPUT_HW_ID] = "AUX_OUTPUT_HW_ID",
		[RECORD_CALLCHAIN_DEFERRED] = "CALLCHAIN_DEFERRED",
		[RECORD_HEADER_ATTR] = "ATTR",
		[RECORD_HEADER_EVENT_TYPE] = "EVENT_TYPE",
		[RECORD_HEADER_TRACING_DATA] = "TRACING_DATA",
		[RECORD_HEADER_BUILD_ID] = "BUILD_ID",
		[RECORD_FINISHED_ROUND] = "FINISHED_ROUND",
		[RECORD_ID_INDEX] = "ID_INDEX",
		[RECORD_AUXTRACE_INFO] = "AUXTRACE_INFO",
		[RECORD_AUXTRACE] = "AUXTRACE",
		[RECORD_AUXTRACE_ERROR] = "AUXTRACE_ERROR",
		[RECORD_THREAD_MAP] = "THREAD_MAP",
		[RECORD_CPU_MAP] = "CPU_MAP",
		[RECORD_STAT_CONFIG] = "STAT_CONFIG",
		[RECORD_STAT] = "STAT",
		[RECORD_STAT_ROUND] = "STAT_ROUND",
		[RECORD_EVENT_UPDATE] = "EVENT_UPDATE",
		[RECORD_TIME_CONV] = "TIME_CONV",
		[RECORD_HEADER_FEATURE] = "FEATURE",
		[RECORD_COMPRESSED] = "COMPRESSED",
		[RECORD_FINISHED_INIT] = "FINISHED_INIT",
		[RECORD_COMPRESSED2] = "COMPRESSED2",
		[RECORD_BPF_METADATA] = "BPF_METADATA",
		[RECORD_SCHEDSTAT_CPU] = "SCHEDSTAT_CPU",
		[RECORD_SCHEDSTAT_DOMAIN] = "SCHEDSTAT_DOMAIN",
	};

	return type < ARRAY_SIZE(names) ? names[type] : NULL;
}

size_t record_begin(struct buffer *out, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };
	size_t start = out->size;

	buffer_put(out, &header, sizeof(header));
	return start;
}

void record_end(struct buffer *out, size_t start)
{
	uint16_t size = (uint16_t)(out->size - start);

	assert(out->size - start <= RECORD_MAX_SIZE);
	buffer_patch(out, start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

void put_padded_string(struct buffer *out, const char *text, size_t alignment)
{
	size_t length = strlen(text);

	buffer_put(out, text, length);
	buffer_fill(out, 0, align_up(length + 1, alignment) - length);
}

size_t stamp_size(const struct perf_event_attr *attr)
{
	uint64_t fields = attr->sample_id_all ? attr->sample_type & STAMP_FIELDS : 0;

	return __builtin_popcountll(fields) * sizeof(uint64_t);
}

bool stamp_decode(const struct perf_event_attr *attr, const uint8_t *record,
		  struct record_stamp *stamp)
{
	uint64_t type = attr->sample_id_all ? attr->sample_type : 0;
	struct cursor cursor = record_body(record);

	*stamp = (struct record_stamp){ .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID };
	if (cursor_left(&cursor) < stamp_size(attr))
		return false;
	cursor_skip(&cursor, cursor_left(&cursor) - stamp_size(attr));
	if (type & PERF_SAMPLE_TID) {
		stamp->pid = cursor_u32(&cursor);
		stamp->tid = cursor_u32(&cursor);
	}
	if (type & PERF_SAMPLE_TIME)
		stamp->time = cursor_u64(&cursor);
	if (type & PERF_SAMPLE_ID)
		stamp->id = cursor_u64(&cursor);
	if (type & PERF_SAMPLE_STREAM_ID)
		cursor_u64(&cursor);
	if (type & PERF_SAMPLE_CPU) {
		stamp->cpu = cursor_u32(&cursor);
		cursor_u32(&cursor);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		stamp->id = cursor_u64(&cursor);
	return true;
}

void record_end_stamped(const struct perf_event_attr *attr, const struct record_stamp *stamp,
			struct buffer *out, size_t start)
{
	uint64_t type = attr->sample_id_all ? attr->sample_type : 0;

	if (type & PERF_SAMPLE_TID) {
		buffer_put_u32(out, stamp->pid);
		buffer_put_u32(out, stamp->tid);
	}
	if (type & PERF_SAMPLE_TIME)
		buffer_put_u64(out, stamp->time);
	if (type & PERF_SAMPLE_ID)
		buffer_put_u64(out, stamp->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		buffer_put_u64(out, stamp->id);
	if (type & PERF_SAMPLE_CPU) {
		buffer_put_u32(out, stamp->cpu);
		buffer_put_u32(out, 0);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		buffer_put_u64(out, stamp->id);
	record_end(out, start);
}

/* The 24 bytes by which MMAP2 says which file it means. */
static void decode_file_identity(struct cursor *cursor, uint16_t misc, struct mmap_record *mmap)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		size_t size = cursor_u8(cursor);

		cursor_skip(cursor, 3);

		struct bytes id = cursor_bytes(cursor, BUILD_ID_MAX);

		mmap->build_id = build_id_from((struct bytes){ id.data, MIN(size, id.size) });
	} else {
		mmap->major = cursor_u32(cursor);
		mmap->minor = cursor_u32(cursor);
		mmap->inode = cursor_u64(cursor);
		mmap->generation = cursor_u64(cursor);
	}
}

static void encode_file_identity(const struct mmap_record *mmap, struct buffer *out)
{
	if (mmap->build_id.size) {
		buffer_put(out, &mmap->build_id.size, 1);
		buffer_fill(out, 0, 3);
		buffer_put(out, mmap->build_id.bytes, BUILD_ID_MAX);
	} else {
		buffer_put_u32(out, mmap->major);
		buffer_put_u32(out, mmap->minor);
		buffer_put_u64(out, mmap->inode);
		buffer_put_u64(out, mmap->generation);
	}
}

bool mmap_decode(const uint8_t *record, struct mmap_record *mmap)
{
	struct cursor cursor = record_body(record);
	uint16_t misc = record_misc(record);

	*mmap = (struct mmap_record){
		.in_kernel = misc_cpu_mode(misc) == PERF_RECORD_MISC_KERNEL,
		.executable = !(misc & PERF_RECORD_MISC_MMAP_DATA),
	};
	mmap->pid = cursor_u32(&cursor);
	mmap->tid = cursor_u32(&cursor);
	mmap->start = cursor_u64(&cursor);
	mmap->size = cursor_u64(&cursor);
	mmap->offset = cursor_u64(&cursor);
	if (record_type(record) == PERF_RECORD_MMAP2) {
		decode_file_identity(&cursor, misc, mmap);
		mmap->protection = cursor_u32(&cursor);
		mmap->flags = cursor_u32(&cursor);
	}
	mmap->path = cursor_string(&cursor);
	return !cursor.failed;
}

size_t mmap_begin(const struct mmap_record *mmap, struct buffer *out)
{
	uint16_t misc = (mmap->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			(mmap->executable ? 0 : PERF_RECORD_MISC_MMAP_DATA) |
			(mmap->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
	size_t start = record_begin(out, PERF_RECORD_MMAP2, misc);

	buffer_put_u32(out, mmap->pid);
	buffer_put_u32(out, mmap->tid);
	buffer_put_u64(out, mmap->start);
	buffer_put_u64(out, mmap->size);
	buffer_put_u64(out, mmap->offset);
	encode_file_identity(mmap, out);
	buffer_put_u32(out, PROT_READ | (mmap->executable ? PROT_EXEC : 0));
	buffer_put_u32(out, mmap->flags & MAP_SHARED ? MAP_SHARED : MAP_PRIVATE);
	put_padded_string(out, mmap->path, sizeof(uint64_t));
	return start;
}

void mmap_encode(const struct perf_event_attr *attr, const struct record_stamp *stamp,
		 const struct mmap_record *mmap, struct buffer *out)
{
	record_end_stamped(attr, stamp, out, mmap_begin(mmap, out));
}

bool comm_decode(const uint8_t *record, struct comm_record *comm)
{
	struct cursor cursor = record_body(record);

	comm->pid = cursor_u32(&cursor);
	comm->tid = cursor_u32(&cursor);
	comm->name = cursor_string(&cursor);
	comm->is_exec = record_misc(record) & PERF_RECORD_MISC_COMM_EXEC;
	return !cursor.failed;
}

void comm_encode(const struct perf_event_attr *attr, const struct record_stamp *stamp,
		 const struct comm_record *comm, struct buffer *out)
{
	size_t start =
		record_begin(out, PERF_RECORD_COMM, comm->is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);

	buffer_put_u32(out, comm->pid);
	buffer_put_u32(out, comm->tid);
	put_padded_string(out, comm->name, sizeof(uint64_t));
	record_end_stamped(attr, stamp, out, start);
}

bool ksymbol_decode(const uint8_t *record, struct ksymbol_record *ksymbol)
{
	struct cursor cursor = record_body(record);

	ksymbol->start = cursor_u64(&cursor);
	ksymbol->size = cursor_u32(&cursor);
	ksymbol->type = cursor_u16(&cursor);
	ksymbol->is_removed = cursor_u16(&cursor) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	ksymbol->name = cursor_string(&cursor);
	return !cursor.failed;
}

void ksymbol_encode(const struct perf_event_attr *attr, const struct record_stamp *stamp,
		    const struct ksymbol_record *ksymbol, struct buffer *out)
{
	const uint16_t words[] = { ksymbol->type,
				   ksymbol->is_removed ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0 };
	size_t start = record_begin(out, PERF_RECORD_KSYMBOL, 0);

	buffer_put_u64(out, ksymbol->start);
	buffer_put_u32(out, ksymbol->size);
	buffer_put(out, words, sizeof(words));
	put_padded_string(out, ksymbol->name, sizeof(uint64_t));
	record_end_stamped(attr, stamp, out, start);
}

bool task_decode(const uint8_t *record, struct task_record *task)
{
	struct cursor cursor = record_body(record);

	task->pid = cursor_u32(&cursor);
	task->parent_pid = cursor_u32(&cursor);
	task->tid = cursor_u32(&cursor);
	task->parent_tid = cursor_u32(&cursor);
	task->from_snapshot = record_misc(record) & PERF_RECORD_MISC_FORK_EXEC;
	return !cursor.failed;
}

bool lost_decode(const uint8_t *record, uint64_t *count)
{
	struct cursor cursor = record_body(record);

	if (record_type(record) == PERF_RECORD_LOST)
		cursor_u64(&cursor); /* the event's id */
	*count = cursor_u64(&cursor);
	return !cursor.failed;
}

void lost_samples_encode(const struct perf_event_attr *attr, const struct record_stamp *stamp,
			 uint64_t count, bool had_room, struct buffer *out)
{
	size_t start = record_begin(out, PERF_RECORD_LOST_SAMPLES,
				    had_room ? LOST_SAMPLES_MISC_HAD_ROOM : 0);

	buffer_put_u64(out, count);
	record_end_stamped(attr, stamp, out, start);
}
