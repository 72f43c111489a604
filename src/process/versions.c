#include "process/versions.h"

#include "abi/sideband.h"

#define OF_KERNEL UINT64_MAX

struct version {
	struct place from;
	const char *comm;
	struct address_space *space; /* with a reference */
	uint32_t pid;
};

/* From this time on, a thread has a version that no sample needs. */
struct supersession {
	uint64_t time;
	uint64_t tid; /* or OF_KERNEL */
};

static void drop_oldest(version_list *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		address_space_release(list->items[i].space);
	vec_drop_front(list, count);
}

void versions_deinit(struct versions *versions)
{
	vec_for_each(list, &versions->threads) {
		drop_oldest(list, list->count);
		vec_deinit(list);
	}
	keyed_deinit(&versions->threads);
	drop_oldest(&versions->kernel, versions->kernel.count);
	vec_deinit(&versions->kernel);
	address_space_release(versions->unannounced_kernel);
	vec_deinit(&versions->superseded);
}

/* A space that has a second reference is copied when it changes, so its address tells. */
static struct error *add_version(struct versions *versions, version_list *list, uint64_t tid,
				 struct version version)
{
	const struct version *last = list->count ? vec_last(list) : NULL;

	if (last && last->comm == version.comm && last->space == version.space &&
	    last->pid == version.pid)
		return NULL;
	if (last)
		TRY(vec_push(&versions->superseded,
			     (struct supersession){ version.from.time, tid }));
	TRY(vec_push(list, version));
	address_space_retain(version.space);
	return NULL;
}

static struct error *note_thread(struct versions *versions, uint32_t tid)
{
	struct known_thread thread;
	version_list *list;

	if (!machine_find_thread(versions->machine, tid, &thread))
		return NULL;
	TRY(keyed_get(&versions->threads, tid, &list));
	return add_version(
		versions, list, tid,
		(struct version){ versions->newest, thread.comm, thread.space, thread.pid });
}

struct error *versions_advance(struct versions *versions, uint64_t time)
{
	struct machine *machine = versions->machine;
	AUTO_FREE u32_vec pids = { 0 };

	while (jit_schedule_is_due(&machine->jit, time)) {
		if (machine->jit.next_time > versions->newest.time)
			versions->newest = (struct place){ machine->jit.next_time };
		pids.count = 0;
		vec_for_each(feed, &machine->jit.feeds)
			TRY(vec_push(&pids, feed->pid));
		TRY(machine_advance(machine, versions->newest.time));
		vec_for_each(pid, &pids)
			TRY(note_thread(versions, *pid));
	}
	return NULL;
}

struct error *versions_apply(struct versions *versions, const struct record *record,
			     struct place place)
{
	struct machine *machine = versions->machine;
	uint32_t pid;
	uint32_t tid;

	machine_record_subject(record, &pid, &tid);
	TRY(versions_advance(versions, place.time));
	TRY(machine_apply(machine, record));
	versions->newest = place;
	TRY(note_thread(versions, pid));
	TRY(note_thread(versions, tid));
	return add_version(versions, &versions->kernel, OF_KERNEL,
			   (struct version){ place, .space = machine->kernel });
}

void versions_forget(struct versions *versions, uint64_t time)
{
	size_t count = 0;

	for (; count < versions->superseded.count && versions->superseded.items[count].time < time;
	     count++) {
		uint64_t tid = versions->superseded.items[count].tid;
		version_list *list =
			tid == OF_KERNEL ? &versions->kernel : keyed_find(&versions->threads, tid);
		size_t obsolete = 0;

		while (obsolete + 1 < list->count && list->items[obsolete + 1].from.time < time)
			obsolete++;
		if (obsolete)
			drop_oldest(list, obsolete);
	}
	if (count)
		vec_drop_front(&versions->superseded, count);
}

/* Gives the version at the place, which is zeroed if there is none, and narrows `dated` to it. */
static struct version version_at(const version_list *list, const struct place *place,
				 struct dated_view *dated)
{
	size_t low = 0;

	for (size_t high = list ? list->count : 0; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (place_compare(&list->items[middle].from, place) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (list && low < list->count && place_compare(&list->items[low].from, &dated->until) < 0)
		dated->until = list->items[low].from;
	if (!low)
		return (struct version){ .pid = NO_ID };
	if (place_compare(&list->items[low - 1].from, &dated->from) > 0)
		dated->from = list->items[low - 1].from;
	return list->items[low - 1];
}

struct error *versions_view(struct versions *versions, uint32_t pid, uint32_t tid,
			    struct place place, struct dated_view *dated)
{
	*dated = (struct dated_view){ .until = { UINT64_MAX, UINT64_MAX } };

	struct version thread = version_at(keyed_find(&versions->threads, tid), &place, dated);

	pid = pid != NO_ID ? pid : thread.pid != NO_ID ? thread.pid : tid;

	struct version process = version_at(keyed_find(&versions->threads, pid), &place, dated);
	struct address_space *kernel = version_at(&versions->kernel, &place, dated).space;

	if (!kernel && !versions->unannounced_kernel)
		TRY(machine_make_unannounced_kernel(versions->machine,
						    &versions->unannounced_kernel));
	kernel = kernel ?: versions->unannounced_kernel;
	if (!thread.comm)
		TRY(machine_name_by_id(versions->machine, tid, &thread.comm));
	if (!process.comm)
		TRY(machine_name_by_id(versions->machine, pid, &process.comm));
	dated->view = (struct thread_view){ thread.comm,
					    process.comm,
					    process.space,
					    kernel,
					    address_space_version(process.space),
					    address_space_version(kernel) };
	return NULL;
}
