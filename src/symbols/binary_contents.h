/* Finds and checks what stands behind a binary of each kind. Private to binary.c. */
#pragma once

#include "symbols/binary.h"
#include "symbols/elf_code.h"

/* Zeroed, it holds nothing. */
struct binary_contents {
	enum binary_problem problem;
	struct elf_code *code; /* for the kinds that have a file */
	struct symbol_table listed; /* for those whose symbols come as text */
	uint64_t relocation; /* where there is no file: address - offset */
};

void binary_contents_deinit(struct binary_contents *contents);

/* The identity and the search paths must outlive the contents. */
MUST_USE struct error *binary_contents_load(const struct binary_identity *identity,
					    const struct search_paths *search,
					    struct binary_contents *contents);
/* Takes the file at `path` if it is the right one and none has been found yet. */
MUST_USE struct error *binary_contents_try_file(const struct binary_identity *identity,
						const struct search_paths *search, const char *path,
						struct binary_contents *contents);
/* Turns "/lib/modules/.../kvm-amd.ko.xz" or "[kvm_amd]" into "[kvm_amd]". */
void module_display_name(const char *path, struct buffer *out);
