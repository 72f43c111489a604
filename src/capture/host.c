#include "capture/host.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Stops at the first CPU: listing them all makes the kernel interrupt each one. */
static struct error *read_cpu_model(struct recording_info *info)
{
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	struct error *error = NULL;
	char text[256];

	if (!cpuinfo)
		return NULL;
	while (!error && !info->cpu_description && fgets(text, sizeof(text), cpuinfo) &&
	       text[0] != '\n') {
		const char *value = strstr(text, ": ");

		text[strcspn(text, "\n")] = '\0';
		if (value && starts_with(text, "model name"))
			error = intern_string(&info->strings, value + 2, &info->cpu_description);
	}
	fclose(cpuinfo);
	return error;
}

struct error *host_describe(struct recording_info *info)
{
	struct utsname host;

	if (uname(&host) < 0)
		return error_system(errno, "uname");
	TRY(intern_string(&info->strings, host.nodename, &info->hostname));
	TRY(intern_string(&info->strings, host.release, &info->os_release));
	TRY(intern_string(&info->strings, host.machine, &info->arch));
	info->cpus_available = (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
	info->cpus_online = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
	info->memory_kib =
		(uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / KIB;
	return read_cpu_model(info);
}
