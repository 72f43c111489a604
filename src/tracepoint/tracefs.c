#include "tracepoint/tracefs.h"

#include "base/cleanup.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/mount.h>
#include <stdio.h>
#include <sys/syscall.h>

static int mount_privately(void)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
}

struct error *tracefs_open(struct tracefs *tracefs)
{
	static const char *const roots[] = { TRACEFS_ROOT, "/sys/kernel/debug/tracing" };
	struct path events;

	tracefs->mount_fd = -1;
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		path_format(&tracefs->root, "%s", roots[i]);
		if (access(path_format(&events, "%s/events", roots[i]), R_OK | X_OK) == 0)
			return NULL;
	}
	tracefs->mount_fd = mount_privately();
	path_format(&tracefs->root, "/proc/self/fd/%d", tracefs->mount_fd);
	if (tracefs->mount_fd >= 0)
		return NULL;
	if (geteuid() != 0)
		return error_system(
			EACCES, "tracepoints need tracefs, and this user cannot read " TRACEFS_ROOT
				"; run as root");
	return error_failed("tracepoints need tracefs, which cannot be mounted here; try 'mount -t "
			    "tracefs nodev " TRACEFS_ROOT "'");
}

void tracefs_close(struct tracefs *tracefs)
{
	close_guarded(&tracefs->mount_fd);
}

void tracepoint_list_deinit(tracepoint_list *tracepoints)
{
	vec_for_each(tracepoint, tracepoints)
		free(tracepoint->name);
	vec_deinit(tracepoints);
}

static struct error *find_in_system(const struct tracefs *tracefs, const char *system,
				    const char *pattern, tracepoint_list *found)
{
	AUTO(directory_deinit) struct directory events = { 0 };
	struct path folder;
	struct path path;

	TRY(error_tolerate(directory_read(
		path_format(&folder, "%s/events/%s", tracefs->root.text, system), &events)));
	vec_for_each(event, &events.names) {
		if (fnmatch(pattern, *event, 0) != 0)
			continue;

		int64_t id =
			file_read_number(path_format(&path, "%s/%s/id", folder.text, *event), -1);
		struct tracepoint tracepoint = { .id = (uint64_t)id };

		if (id < 0) /* a control file, such as "enable" */
			continue;
		TRY(vec_reserve(found, 1));
		if (asprintf(&tracepoint.name, "%s:%s", system, *event) < 0)
			return error_no_memory();
		found->items[found->count++] = tracepoint;
	}
	return NULL;
}

struct error *tracefs_find(const struct tracefs *tracefs, const char *system, const char *event,
			   tracepoint_list *found)
{
	AUTO(directory_deinit) struct directory systems = { 0 };
	struct path path;

	TRY(directory_read(path_format(&path, "%s/events", tracefs->root.text), &systems));
	vec_for_each(name, &systems.names) {
		if (fnmatch(system, *name, 0) == 0)
			TRY(find_in_system(tracefs, *name, event, found));
	}
	return NULL;
}
