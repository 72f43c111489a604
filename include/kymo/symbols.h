/*
 * Functions and variables by name or address, with no recording and no process. A file's addresses
 * are those that it was linked at, as nm shows them. The kernel's are those that it runs at.
 */
#ifndef KYMO_SYMBOLS_H
#define KYMO_SYMBOLS_H

#include <kymo/common.h>

#ifdef __cplusplus
extern "C" {
#endif

struct kymo_symbols;

struct kymo_symbols_options {
	size_t size;
	const char *root; /* goes in front of the paths of the binary and its debug file */
	const char *kallsyms; /* a list to use instead of the running kernel's */
	const char *vmlinux; /* the kernel's image, which has all its variables and their sizes */
};

enum kymo_symbol_kind { KYMO_FUNCTION, KYMO_VARIABLE };

struct kymo_symbol {
	const char *name; /* demangled. A stripped function is called "BINARY@0xSTART" */
	const char *module; /* of the kernel, that has it; or NULL */
	uint64_t address;
	uint64_t size; /* where the table gives none, the most that it can be */
	enum kymo_symbol_kind kind;
};

/* A program or a library, together with its separate debug file if it has one. */
KYMO_MAY_FAIL struct kymo_error *kymo_symbols_open_file(const char *path,
							const struct kymo_symbols_options *options,
							struct kymo_symbols **symbols);
/* The running kernel and its modules. Most systems show their addresses to root only. */
KYMO_MAY_FAIL struct kymo_error *kymo_symbols_open_kernel(
	const struct kymo_symbols_options *options, struct kymo_symbols **symbols);
KYMO_API void kymo_symbols_close(struct kymo_symbols *symbols);

/*
 * Finding nothing is no error: these two then give NULL. A symbol lasts until the next look-up, and
 * its strings until the close.
 */

/* The name may be mangled or not. Where several have it, `index` counts them from 0, by address. */
KYMO_MAY_FAIL struct kymo_error *kymo_symbols_by_name(struct kymo_symbols *symbols,
						      const char *name, size_t index,
						      const struct kymo_symbol **symbol);
/* The symbol that covers the address. */
KYMO_MAY_FAIL struct kymo_error *kymo_symbols_by_address(struct kymo_symbols *symbols,
							 uint64_t address,
							 const struct kymo_symbol **symbol);

#ifdef __cplusplus
}
#endif

#endif
