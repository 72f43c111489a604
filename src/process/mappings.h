/*
 * The half of a machine that keeps its address spaces. machine.c keeps the threads, and finds the
 * process that a record is about. These functions decide what the record changes in that process's
 * address space, or in the kernel's. Each change gives the space a new version.
 */
#pragma once

#include "process/jit_owners.h"
#include "process/machine.h"

/* What a process runs. After a fork it starts as the parent's, and an exec begins it anew. */
struct process_image {
	struct address_space *space;
	const struct binary *program; /* the first file whose code it mapped */
	struct jit_owner jit_owner;
};

MUST_USE struct error *mappings_add_user(struct machine *machine, struct process_image *image,
					 const struct mmap_record *mmap);
/* One function from a jitdump, once its time has come. */
MUST_USE struct error *mappings_add_logged_code(struct machine *machine,
						struct process_image *image, struct binary *log,
						const struct jit_placement *code);

/* The kernel's image, or a module. */
MUST_USE struct error *mappings_add_kernel(struct machine *machine, const struct mmap_record *mmap);
/* For a machine whose kernel no record has mapped yet. */
MUST_USE struct error *mappings_assume_kernel(struct machine *machine);
MUST_USE struct error *mappings_apply_ksymbol(struct machine *machine,
					      const struct ksymbol_record *ksymbol);
