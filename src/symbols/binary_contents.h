/* Finds and checks what stands behind a binary of each kind. Private to binary.c. */
#pragma once

#include "symbols/binary.h"
#include "symbols/elf_code.h"

/* Zero it and set the first two members, which must outlive it. */
struct binary_contents {
	const struct binary_identity *identity;
	const struct search_paths *search;

	enum binary_problem problem;
	struct elf_code *code; /* for the kinds that have a file, and for a vmlinux */
	struct symbol_table listed; /* for those whose symbols come as text */
	uint64_t relocation; /* for all but files: address - offset */
	int map_folder; /* of a JIT in a container: 1 + a descriptor of its /tmp; or 0 */
	uint32_t map_pid; /* as it knows itself there */
	int held_log; /* 1 + a descriptor of a jitdump; or 0 */
	jit_placements placements;
	bool lists_same_boot; /* kallsyms is not the running kernel's, but the recording's own */
	struct file_stamp
		expected; /* of a file without a build id, or a jitdump; zero if unknown */
};

void binary_contents_deinit(struct binary_contents *contents);

/* For a module, `kernel` has been loaded. */
MUST_USE struct error *binary_contents_load(struct binary_contents *contents,
					    const struct binary_contents *kernel);
/* Takes the file at `path` if it is the right one and none has been found yet. */
MUST_USE struct error *binary_contents_try_file(struct binary_contents *contents, const char *path);
/* Notes where a live process writes its perf-PID.map, if that is not where we would. */
void binary_contents_follow_jit(struct binary_contents *contents, uint32_t pid);
/* Opens a jitdump through the live process that writes it. */
void binary_contents_follow_jitdump(struct binary_contents *contents, uint32_t pid);

/* Turns "/lib/modules/.../kvm-amd.ko.xz" or "[kvm_amd]" into "[kvm_amd]". */
void module_display_name(const char *path, struct buffer *out);
