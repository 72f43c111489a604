#include "capture/target.h"

#include "abi/perf_abi.h"
#include "base/file.h"

#define ONLINE_CPUS_PATH "/sys/devices/system/cpu/online"

void target_deinit(struct target *target)
{
	vec_deinit(&target->pids);
	vec_deinit(&target->tids);
	vec_deinit(&target->cpus);
	workload_destroy(TAKE(target->workload));
}

uint32_t thread_status_number(uint32_t tid, const char *key)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };
	struct path path;
	uint64_t number;

	error_destroy(file_read(path_format(&path, "/proc/%u/status", tid), &text));
	for (struct slice rest = slice_of_bytes(buffer_bytes(&text)), line;
	     slice_next_line(&rest, &line);) {
		if (slice_eat(&line, key) && slice_eat(&line, ":") &&
		    parse_decimal(slice_word(&line), &number))
			return (uint32_t)number;
	}
	return NO_ID;
}

struct error *target_threads(const struct target *target, u32_vec *threads)
{
	struct path path;

	threads->count = 0;
	if (target_is_system_wide(target))
		return vec_push(threads, NO_ID);
	if (target_is_workload(target))
		return vec_push(threads, (uint32_t)target->workload->pid);

	vec_for_each(tid, &target->tids) {
		if (thread_status_number(*tid, "Tgid") == NO_ID)
			return error_failed("there is no thread %u", *tid);
		TRY(vec_push(threads, *tid));
	}
	vec_for_each(pid, &target->pids) {
		struct error *error =
			id_list_read_directory(path_format(&path, "/proc/%u/task", *pid), threads);

		if (error)
			return error_tolerate(error) ?:
						       error_failed("there is no process %u", *pid);
	}
	return NULL;
}

struct error *target_online_cpus(const struct target *target, u32_vec *online)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };

	TRY(error_context(file_read(ONLINE_CPUS_PATH, &text), "cannot list the CPUs"));

	struct slice list = slice_trim(slice_of_bytes(buffer_bytes(&text)));

	TRY(id_list_parse(list, online));
	vec_for_each(cpu, &target->cpus) {
		if (!id_list_contains(online, *cpu))
			return error_failed("CPU %u is not online; this machine has %.*s", *cpu,
					    SLICE_ARGS(list));
	}
	return NULL;
}
