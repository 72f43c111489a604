/*
 * libdw sizes a frame by the highest register number in its unwind table, up to 2 GB. Here such an
 * allocation fails, so that fuzzing can go on. All other allocations keep libFuzzer's own limit.
 */
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdlib.h>

#define MAX_FRAME_SIZE (64UL * 1024)

/* The linker's --wrap and ASan give these their names. */
int libdw_frame(Dwarf_CFI *cfi, Dwarf_Addr address,
		Dwarf_Frame **frame) __asm__("__real_dwarf_cfi_addrframe");
int limited_frame(Dwarf_CFI *cfi, Dwarf_Addr address,
		  Dwarf_Frame **frame) __asm__("__wrap_dwarf_cfi_addrframe");
void *sanitized_realloc(void *block, size_t size) __asm__("__interceptor_realloc");
void *limited_realloc(void *block, size_t size) __asm__("realloc");

static _Thread_local bool is_in_libdw;

int limited_frame(Dwarf_CFI *cfi, Dwarf_Addr address, Dwarf_Frame **frame)
{
	is_in_libdw = true;

	int result = libdw_frame(cfi, address, frame);

	is_in_libdw = false;
	return result;
}

/* It may be called before ASan has started. */
__attribute__((no_sanitize("address", "coverage"))) void *limited_realloc(void *block, size_t size)
{
	return is_in_libdw && size > MAX_FRAME_SIZE ? NULL : sanitized_realloc(block, size);
}
