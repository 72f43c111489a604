#include "profile/mapped_binary.h"

#include "base/file.h"

/* The names that the kernel gives to memory that is not a file's. */
static bool is_anonymous(const struct mmap_record *mmap)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "[heap]", "[stack", "[anon:",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(mmap->path, prefixes[i]))
			return true;
	}
	return starts_with(mmap->path, "/memfd:") && !mmap->build_id.size;
}

static bool is_module(const struct mmap_record *mmap)
{
	return mmap->in_kernel && !starts_with(mmap->path, KERNEL_MAP_NAME) &&
	       (mmap->path[0] == '[' || strstr(path_base_name(mmap->path), ".ko"));
}

const char *mmap_listed_path(const struct mmap_record *mmap)
{
	return mmap->in_kernel && !is_module(mmap) ? KERNEL_MAP_NAME : mmap->path;
}

struct error *mmap_resolve(struct binary_set *binaries, const struct mmap_record *mmap,
			   struct mapping *mapping)
{
	struct binary_identity identity = { .path = mmap_listed_path(mmap),
					    .build_id = mmap->build_id };
	struct path jit_map;

	*mapping = (struct mapping){ .executable = mmap->executable };
	if (is_module(mmap)) {
		identity.kind = BINARY_MODULE;
		identity.load_address = mmap->start;
	} else if (mmap->in_kernel) {
		identity.kind = BINARY_KERNEL;
		if (starts_with(mmap->path, KERNEL_MAP_NAME) &&
		    mmap->path[strlen(KERNEL_MAP_NAME)]) {
			identity.load_symbol = mmap->path + strlen(KERNEL_MAP_NAME);
			identity.load_address = mmap->offset;
		}
	} else if (is_anonymous(mmap)) {
		identity.kind = mmap->executable ? BINARY_JIT : BINARY_NAMELESS;
		if (mmap->executable)
			identity.path = path_format(&jit_map, "/tmp/perf-%u.map", mmap->pid);
	} else if (jitdump_is_named(mmap->path)) {
		identity.kind = BINARY_JIT;
	} else if (strcmp(mmap->path, "[vdso]") == 0) {
		/* One below 4 GB belongs to a 32-bit process, and is not the one that we can read.
		 */
		identity.kind = mmap->start >> 32 ? BINARY_VDSO : BINARY_NAMELESS;
		mapping->bias = -mmap->start;
	} else {
		identity.kind = mmap->path[0] == '/' ? BINARY_ELF : BINARY_NAMELESS;
		identity.inode = mmap->build_id.size ? 0 : mmap->inode;
		mapping->bias = mmap->offset - mmap->start;
	}
	return binary_set_get(binaries, &identity, &mapping->binary);
}

struct error *mmap_hold(struct binary_set *binaries, const struct mmap_record *mmap)
{
	struct mapping mapping;

	if (mmap->in_kernel || !mmap->executable)
		return NULL;
	TRY(mmap_resolve(binaries, mmap, &mapping));
	return binary_hold(mapping.binary, mmap->tid, mmap->start, mmap->start + mmap->size);
}
