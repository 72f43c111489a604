#include "process/mappings.h"

#include "process/mapped_binary.h"
#include "process/moved_code.h"

#include <time.h>

struct error *mappings_add_logged_code(struct machine *machine, struct process_image *image,
				       struct binary *log, const struct jit_placement *code)
{
	const struct binary *present =
		address_space_find(image->space, code->address).mapping.binary;

	/* V8 also logs the code that is built into it, which its file describes better. */
	if (present && binary_has_file(present))
		return NULL;
	return address_space_map(&image->space, code->address,
				 saturating_add(code->address, code->size),
				 (struct mapping){ log, code->offset - code->address, true },
				 ++machine->last_version);
}

static bool is_monotonic(const struct event_table *table)
{
	return table->events.count && table->events.items[0]->attr.use_clockid &&
	       table->events.items[0]->attr.clockid == CLOCK_MONOTONIC;
}

static struct error *follow_jitdump(struct machine *machine, uint32_t pid, struct binary *log)
{
	struct jit_feed feed = { .pid = pid, .log = log };
	struct file_stamp stamp;

	TRY(binary_placements(log, &feed.placements, &stamp));
	if (!feed.placements->count)
		return NULL;
	feed.is_untimed = !is_monotonic(&machine->info->events) || !vec_last(feed.placements)->time;
	machine->untimed_jitdumps += feed.is_untimed;
	return jit_schedule_add(&machine->jit, feed);
}

/* Compilers change the protection of their pages, and each change looks like a new mapping. */
static struct error *map_under_logged_code(struct machine *machine, struct address_space **space,
					   uint64_t start, uint64_t end, struct mapping mapping)
{
	while (start < end) {
		struct mapped_range present = address_space_find(*space, start);
		uint64_t stop = MIN(end, present.end);

		if (!present.mapping.binary || (present.mapping.binary != mapping.binary &&
						!binary_is_jitdump(present.mapping.binary)))
			TRY(address_space_map(space, start, stop, mapping,
					      ++machine->last_version));
		start = stop;
	}
	return NULL;
}

/* `image` is NULL for the kernel. */
static struct error *map_into(struct machine *machine, struct process_image *image,
			      struct mmap_record mmap, uint64_t start, uint64_t end)
{
	struct address_space **space = image ? &image->space : &machine->kernel;
	struct mapping mapping;

	if (!mmap.build_id.size)
		mmap.build_id = recording_info_build_id(machine->info, mmap_listed_path(&mmap));
	TRY(mmap_resolve(machine->binaries, &mmap, &mapping));
	if (image) {
		if (!image->program && mmap.executable &&
		    mapping.binary->identity.kind == BINARY_ELF)
			image->program = mapping.binary;
		image->jit_owner.recording_end = machine->info->last_sample_time;
		jit_owner_see_mapping(&image->jit_owner, *space, &mmap, mapping.binary);
	}
	if (mapping.binary->identity.kind != BINARY_JIT || !machine->reads_jitdumps)
		return address_space_map(space, start, end, mapping, ++machine->last_version);
	return binary_is_jitdump(mapping.binary) ?
		       follow_jitdump(machine, mmap.pid, mapping.binary) :
		       map_under_logged_code(machine, space, start, end, mapping);
}

/*
 * The kernel is laid under everything, since it also runs code outside its image: trampolines and
 * BPF programs, which kallsyms names too.
 */
static struct error *map_kernel(struct machine *machine, const struct mmap_record *mmap)
{
	const struct mmap_record unannounced = { .in_kernel = true,
						 .executable = true,
						 .path = KERNEL_MAP_NAME };

	return map_into(machine, NULL, mmap ? *mmap : unannounced, 0, UINT64_MAX);
}

struct error *mappings_assume_kernel(struct machine *machine)
{
	return map_kernel(machine, NULL);
}

/* Maps anonymous memory, except where it holds a copy of a file's code. */
static struct error *map_around_moved_code(struct machine *machine, struct process_image *image,
					   const struct mmap_record *mmap, uint64_t end)
{
	uint64_t unmapped = mmap->start;

	for (uint64_t at = mmap->start; at < end;) {
		struct mapped_range present = address_space_find(image->space, at);

		if (is_moved_code(present, image->program, mmap->start, end)) {
			if (unmapped < at)
				TRY(map_into(machine, image, *mmap, unmapped, at));
			unmapped = present.end;
		}
		at = present.end;
	}
	return unmapped < end ? map_into(machine, image, *mmap, unmapped, end) : NULL;
}

struct error *mappings_add_user(struct machine *machine, struct process_image *image,
				const struct mmap_record *mmap)
{
	uint64_t end = saturating_add(mmap->start, mmap->size);

	if (mmap_is_anonymous(mmap))
		return map_around_moved_code(machine, image, mmap, end);
	return map_into(machine, image, *mmap, mmap->start, end);
}

struct error *mappings_add_kernel(struct machine *machine, const struct mmap_record *mmap)
{
	uint64_t end = saturating_add(mmap->start, mmap->size);
	bool is_image = strcmp(mmap_listed_path(mmap), KERNEL_MAP_NAME) == 0;

	if (!machine->kernel)
		TRY(map_kernel(machine, is_image ? mmap : NULL));
	if (is_image && !starts_with(mmap->path, KERNEL_MAP_NAME))
		return NULL; /* a further piece of the kernel, which is covered already */
	return map_into(machine, NULL, *mmap, mmap->start, end);
}

struct error *mappings_apply_ksymbol(struct machine *machine, const struct ksymbol_record *ksymbol)
{
	struct binary_identity identity = { BINARY_KSYMBOL, ksymbol->name, .inode = ksymbol->size,
					    .load_address = ksymbol->start };
	struct mapping mapping = { .executable = true };

	if (!machine->kernel)
		TRY(mappings_assume_kernel(machine));
	if (ksymbol->is_removed) {
		const struct binary *present =
			address_space_find(machine->kernel, ksymbol->start).mapping.binary;

		if (!present || strcmp(present->identity.path, ksymbol->name) != 0)
			return NULL;
		mapping = address_space_find(machine->kernel, 0).mapping;
	} else {
		TRY(binary_set_get(machine->binaries, &identity, &mapping.binary));
	}
	return address_space_map(&machine->kernel, ksymbol->start,
				 saturating_add(ksymbol->start, ksymbol->size), mapping,
				 ++machine->last_version);
}
