#include "commands/doctor/checks.h"

#include "capture/open/fallback.h"
#include "capture/open/open_event.h"
#include "capture/open/ring_sizes.h"
#include "capture/rings/ring.h"
#include "events/pmu.h"
#include "symbols/running_kernel.h"
#include "tracepoint/tracefs.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/statfs.h>

#define DESCRIBE(finding, verdict, ...) \
	((finding)->status = (verdict), \
	 (void)snprintf((finding)->detail, sizeof((finding)->detail), __VA_ARGS__))
#define PRESCRIBE(finding, ...) \
	(void)snprintf((finding)->cure, sizeof((finding)->cure), __VA_ARGS__)

/* The highest kernel.perf_event_paranoid at which an ordinary user may profile each. */
enum { PARANOID_FIELDS = -1, PARANOID_SYSTEM, PARANOID_KERNEL, PARANOID_OWN };

struct checks {
	int paranoid;
	u32_vec cpus;
	struct tracefs tracefs;
	bool has_tracefs;
};

static void checks_deinit(struct checks *checks)
{
	vec_deinit(&checks->cpus);
	tracefs_close(&checks->tracefs);
}

/* The event that asks for least: a clock, in our own user code. */
static struct open_request modest_request(void)
{
	return (struct open_request){ .attr = { .type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_CPU_CLOCK,
						.disabled = 1,
						.exclude_kernel = 1,
						.exclude_hv = 1 },
				      .cpu = NO_ID,
				      .leader_fd = -1,
				      .cgroup_fd = -1 };
}

static void judge_permission(const struct checks *checks, const struct open_request *request,
			     int needed, struct finding *finding)
{
	int errnum = open_event_try(request);
	int level = checks->paranoid;
	char text[64];

	if (!errnum) {
		DESCRIBE(finding, FINDING_ALLOWED, "kernel.perf_event_paranoid is %d%s", level,
			 level > needed ? ", but this user is privileged" : "");
	} else if (errnum == ENOSYS) {
		DESCRIBE(finding, FINDING_ABSENT, "this kernel lacks CONFIG_PERF_EVENTS");
	} else if (!refusal_is_of_permission(errnum)) {
		DESCRIBE(finding, FINDING_ABSENT, "perf_event_open() fails: %s",
			 strerror_r(errnum, text, sizeof(text)));
	} else if (level > needed && geteuid() != 0) {
		DESCRIBE(finding, FINDING_LIMITED,
			 "kernel.perf_event_paranoid is %d, and must be %d or less", level, needed);
		PRESCRIBE(finding, "sudo sysctl kernel.perf_event_paranoid=%d", needed);
	} else {
		DESCRIBE(finding, FINDING_LIMITED,
			 "a container or a security module forbids it; a container needs "
			 "CAP_PERFMON, as from 'docker run --cap-add PERFMON'");
	}
}

static struct error *check_own_processes(struct checks *checks, struct finding *finding)
{
	struct open_request request = modest_request();

	judge_permission(checks, &request, PARANOID_OWN, finding);
	return NULL;
}

static struct error *check_kernel_code(struct checks *checks, struct finding *finding)
{
	struct open_request request = modest_request();

	request.attr.exclude_kernel = 0;
	judge_permission(checks, &request, PARANOID_KERNEL, finding);
	return NULL;
}

static struct error *check_whole_system(struct checks *checks, struct finding *finding)
{
	struct open_request request = modest_request();

	request.thread = NO_ID;
	request.cpu = checks->cpus.items[0];
	judge_permission(checks, &request, PARANOID_SYSTEM, finding);
	return NULL;
}

static struct error *check_kernel_symbols(struct checks *checks, struct finding *finding)
{
	int restriction = (int)file_read_number("/proc/sys/kernel/kptr_restrict", 0);
	bool is_too_paranoid = checks->paranoid > PARANOID_KERNEL && geteuid() != 0;
	const char *symbol;

	if (running_kernel_text_start(&symbol)) {
		DESCRIBE(finding, FINDING_ALLOWED, "kernel.kptr_restrict is %d", restriction);
	} else if (access(KALLSYMS_PATH, R_OK) < 0) {
		DESCRIBE(finding, FINDING_ABSENT, KALLSYMS_PATH " cannot be read; use --vmlinux");
	} else {
		DESCRIBE(finding, FINDING_LIMITED,
			 KALLSYMS_PATH " hides its addresses; kernel.kptr_restrict is %d",
			 restriction);
		if (restriction || is_too_paranoid)
			PRESCRIBE(finding, "sudo sysctl%s%s",
				  restriction ? " kernel.kptr_restrict=0" : "",
				  is_too_paranoid ? " kernel.perf_event_paranoid=1" : "");
	}
	return NULL;
}

static struct error *check_pmus(struct checks *checks, struct finding *finding)
{
	AUTO(directory_deinit) struct directory pmus = { 0 };
	AUTO(buffer_deinit) struct buffer names = { 0 };
	const char *last = "";

	(void)checks;
	TRY(error_tolerate(directory_read(PMU_DIRECTORY, &pmus)));
	vec_for_each(name, &pmus.names) {
		/* A server has dozens, such as uncore_cha_0, of which one stands for all. */
		size_t stem = strcspn(*name, "0123456789");

		if (strncmp(last, *name, stem) != 0 || !last[stem] || !(*name)[stem])
			buffer_printf(&names, "%s%s", names.size ? ", " : "", *name);
		last = *name;
	}
	DESCRIBE(finding, names.size ? FINDING_ALLOWED : FINDING_ABSENT, "%s",
		 names.size ? buffer_text(&names) : "there are none in " PMU_DIRECTORY);
	return buffer_check(&names);
}

static struct error *check_counters(struct checks *checks, struct finding *finding)
{
	struct open_request request = modest_request();

	(void)checks;
	if (open_event_try(&request))
		return NULL;
	request.attr.type = PERF_TYPE_HARDWARE;
	request.attr.config = PERF_COUNT_HW_CPU_CYCLES;
	if (open_event_try(&request))
		DESCRIBE(finding, FINDING_ABSENT,
			 "no PMU counts cycles, so record uses cpu-clock; a guest needs one from "
			 "its host, as by QEMU's '-cpu host'");
	else
		DESCRIBE(finding, FINDING_ALLOWED, "'kymo list hw cache' shows which there are");
	return NULL;
}

/* Maps a ring and those that follow it, so that all are held at once. */
static bool can_map_rings(size_t count)
{
	struct open_request request = modest_request();
	struct ring ring = { 0 };

	if (!count)
		return true;

	AUTO_CLOSE int fd = open_event(&request);
	struct error *error =
		ring_map(&ring, fd, count % 2 ? RING_SIZE_FOR_STACKS : TRACKING_RING_MAX, false);
	bool can = !error && can_map_rings(count - 1);

	error_destroy(error);
	ring_unmap(&ring);
	return can;
}

static struct error *check_locked_memory(struct checks *checks, struct finding *finding)
{
	size_t wanted_kb =
		(RING_SIZE_FOR_STACKS + TRACKING_RING_MAX + 2 * (size_t)sysconf(_SC_PAGESIZE)) /
		KIB;
	AUTO(buffer_deinit) struct buffer limits = { 0 };
	struct open_request request = modest_request();

	if (open_event_try(&request))
		return NULL;
	describe_locked_memory(&limits);
	if (can_map_rings(2 * checks->cpus.count)) {
		DESCRIBE(finding, FINDING_ALLOWED, "enough for rings of %zu KB a CPU", wanted_kb);
		return NULL;
	}
	DESCRIBE(finding, FINDING_LIMITED, "rings will be smaller than %zu KB a CPU: %s", wanted_kb,
		 buffer_text(&limits));
	/* What is allowed now may all be in use. */
	PRESCRIBE(finding, "sudo sysctl kernel.perf_event_mlock_kb=%" PRId64,
		  file_read_number(MLOCK_PATH, 0) + (int64_t)wanted_kb);
	return buffer_check(&limits);
}

static struct error *check_sample_rate(struct checks *checks, struct finding *finding)
{
	int64_t rate = file_read_number(MAX_SAMPLE_RATE_PATH, 0);

	(void)checks;
	if (!rate)
		return NULL;
	DESCRIBE(finding, rate < DEFAULT_FREQUENCY ? FINDING_LIMITED : FINDING_ALLOWED,
		 "kernel.perf_event_max_sample_rate is %" PRId64, rate);
	if (rate < DEFAULT_FREQUENCY)
		PRESCRIBE(finding, "sudo sysctl kernel.perf_event_max_sample_rate=100000");
	return NULL;
}

static struct error *check_tracefs(struct checks *checks, struct finding *finding)
{
	struct error *error = tracefs_open(&checks->tracefs);
	struct statfs mounted;

	checks->has_tracefs = !error;
	TRY(error_tolerate(error));
	if (checks->has_tracefs) {
		DESCRIBE(finding, FINDING_ALLOWED, "%.200s",
			 checks->tracefs.mount_fd < 0 ? checks->tracefs.root.text :
							"kymo mounts it for itself");
	} else if (statfs(TRACEFS_ROOT, &mounted) < 0) {
		DESCRIBE(finding, FINDING_ABSENT, "there is no " TRACEFS_ROOT);
	} else {
		bool is_mounted = mounted.f_type == TRACEFS_MAGIC;

		DESCRIBE(finding, FINDING_LIMITED, TRACEFS_ROOT " is %s",
			 is_mounted ? "closed to this user" : "not mounted");
		PRESCRIBE(finding, "%ssudo mount -o remount,mode=750,gid=%u " TRACEFS_ROOT,
			  is_mounted ? "" : "sudo mount -t tracefs nodev " TRACEFS_ROOT " && ",
			  getgid());
	}
	return NULL;
}

static struct error *check_tracepoints(struct checks *checks, struct finding *finding)
{
	AUTO(tracepoint_list_deinit) tracepoint_list found = { 0 };
	struct open_request request = modest_request();

	if (!checks->has_tracefs)
		return NULL;
	TRY(error_tolerate(tracefs_find(&checks->tracefs, "sched", "sched_switch", &found)));
	if (!found.count) {
		DESCRIBE(finding, FINDING_ABSENT, "tracefs shows no sched:sched_switch");
		return NULL;
	}
	request.attr.type = PERF_TYPE_TRACEPOINT;
	request.attr.config = found.items[0].id;
	request.attr.sample_type = PERF_SAMPLE_RAW;
	request.attr.exclude_kernel = 0;
	judge_permission(checks, &request, PARANOID_FIELDS, finding);
	return NULL;
}

static void judge_probes(const struct checks *checks, const char *file, const char *config,
			 struct finding *finding)
{
	struct path path;

	if (!checks->has_tracefs)
		return;
	if (access(path_format(&path, "%s/%s", checks->tracefs.root.text, file), W_OK) == 0) {
		DESCRIBE(finding, FINDING_ALLOWED, "%s may be written", file);
	} else if (errno == ENOENT) {
		DESCRIBE(finding, FINDING_ABSENT, "this kernel lacks %s", config);
	} else if (errno == EROFS || geteuid() == 0) {
		DESCRIBE(finding, FINDING_LIMITED, "tracefs is read-only here, even for root");
	} else {
		DESCRIBE(finding, FINDING_LIMITED, "only root may write %s", file);
		PRESCRIBE(finding, "sudo chmod g+w " TRACEFS_ROOT "/%s", file);
	}
}

static struct error *check_kprobes(struct checks *checks, struct finding *finding)
{
	judge_probes(checks, "kprobe_events", "CONFIG_KPROBE_EVENTS", finding);
	return NULL;
}

static struct error *check_uprobes(struct checks *checks, struct finding *finding)
{
	judge_probes(checks, "uprobe_events", "CONFIG_UPROBE_EVENTS", finding);
	return NULL;
}

/* The module that the CPU's flags call for, or NULL. */
static const char *kvm_module(void)
{
	AUTO(buffer_deinit) struct buffer cpus = { 0 };

	error_destroy(file_read("/proc/cpuinfo", &cpus));
	return strstr(buffer_text(&cpus), " vmx ") ? "kvm_intel" :
	       strstr(buffer_text(&cpus), " svm ") ? "kvm_amd" :
						     NULL;
}

static struct error *check_kvm(struct checks *checks, struct finding *finding)
{
	AUTO(tracepoint_list_deinit) tracepoint_list found = { 0 };

	if (!checks->has_tracefs)
		return NULL;
	TRY(error_tolerate(tracefs_find(&checks->tracefs, "kvm", "kvm_exit", &found)));

	const char *module = found.count ? NULL : kvm_module();

	if (found.count) {
		DESCRIBE(finding, FINDING_ALLOWED, "its tracepoints are there");
	} else if (module) {
		DESCRIBE(finding, FINDING_LIMITED, "its tracepoints are missing: it is not loaded");
		PRESCRIBE(finding, "sudo modprobe %s", module);
	} else {
		DESCRIBE(finding, FINDING_ABSENT, "this machine cannot run guests");
	}
	return NULL;
}

/*
 * In an order in which no cure undoes an earlier one. A check that lacks what it `needs` leaves
 * its finding alone.
 */
static const struct check {
	const char *key;
	const char *title;
	struct error *(*run)(struct checks *checks, struct finding *finding);
	const char *needs;
} all_checks[] = {
	{ "own_processes", "Own processes", check_own_processes },
	{ "kernel_code", "Kernel code", check_kernel_code },
	{ "kernel_symbols", "Kernel symbols", check_kernel_symbols },
	{ "whole_system", "Whole system", check_whole_system },
	{ "pmus", "PMUs", check_pmus },
	{ "hardware_counters", "Hardware counters", check_counters, "own processes" },
	{ "locked_memory", "Locked memory", check_locked_memory, "own processes" },
	{ "sample_rate", "Sample rate", check_sample_rate, "own processes" },
	{ "tracefs", "tracefs", check_tracefs },
	{ "tracepoints", "Tracepoints", check_tracepoints, "tracefs" },
	{ "kprobes", "kprobes", check_kprobes, "tracefs" },
	{ "uprobes", "uprobes", check_uprobes, "tracefs" },
	{ "kvm", "KVM", check_kvm, "tracefs" },
};

struct error *checks_run(finding_list *findings)
{
	AUTO(checks_deinit)
	struct checks checks = { (int)file_read_number(PARANOID_PATH, 2), .tracefs.mount_fd = -1 };

	TRY(target_online_cpus(&(struct target){ 0 }, &checks.cpus));
	for (const struct check *check = all_checks; check < all_checks + ARRAY_SIZE(all_checks);
	     check++) {
		struct finding finding = { check->key, check->title };

		if (check->needs)
			DESCRIBE(&finding, FINDING_UNKNOWN, "cannot be tried without %s",
				 check->needs);
		TRY(check->run(&checks, &finding));
		TRY(vec_push(findings, finding));
	}
	return NULL;
}
