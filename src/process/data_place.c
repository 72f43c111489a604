#include "process/data_place.h"

/* Between a file's code and the end of its .bss lie a few mappings and gaps, and no more. */
#define RANGES_SEARCHED 8

static bool is_code(const struct mapped_range *range)
{
	return range->mapping.binary && range->mapping.executable &&
	       range->mapping.binary->identity.kind == BINARY_ELF;
}

/* Variables need not be in the mapped file, nor even in a recorded mapping, so go by its code. */
static struct error *find_variable(const struct address_space *space, uint64_t address,
				   struct data_place *place)
{
	struct mapped_range range = address_space_find(space, address);
	uint64_t shift;
	bool is_known;

	for (int i = 0; i < RANGES_SEARCHED && range.start && !is_code(&range); i++)
		range = address_space_find(space, range.start - 1);
	if (!is_code(&range))
		return NULL;
	TRY(binary_load_shift(range.mapping.binary, range.start, range.end - range.start,
			      range.start + range.mapping.bias, &shift, &is_known));
	if (is_known)
		TRY(binary_symbol_at(range.mapping.binary, address + shift, &place->symbol));
	if (place->symbol.name) {
		place->binary = range.mapping.binary;
		place->address = address + shift;
		place->offset = place->address - place->symbol.start;
	}
	return NULL;
}

/* A mapped file of plain data has no symbols, and must not be reported as a missing binary. */
static bool is_plain_data(const struct address_space *space, uint64_t address)
{
	struct mapped_range own = address_space_find(space, address);
	const struct binary_identity *file = &own.mapping.binary->identity;
	struct mapped_range sides[] = { own, own };

	if (file->kind != BINARY_ELF)
		return false;
	for (int i = 0; i < RANGES_SEARCHED; i++) {
		for (size_t side = 0; side < ARRAY_SIZE(sides); side++) {
			if (is_code(&sides[side]) &&
			    strcmp(sides[side].mapping.binary->identity.path, file->path) == 0)
				return false;
		}
		if (sides[0].start)
			sides[0] = address_space_find(space, sides[0].start - 1);
		sides[1] = address_space_find(space, sides[1].end);
	}
	return true;
}

struct error *data_place_find(const struct thread_view *thread, uint64_t address,
			      struct data_place *place)
{
	bool in_kernel = address >> 63;
	struct mapping mapping =
		address_space_find(in_kernel ? thread->kernel : thread->user, address).mapping;

	*place = (struct data_place){ mapping.binary };
	if (!in_kernel)
		TRY(find_variable(thread->user, address, place));
	if (place->symbol.name || !mapping.binary ||
	    (!in_kernel && is_plain_data(thread->user, address)))
		return NULL;
	TRY(binary_symbol_at_offset(mapping.binary, address + mapping.bias, &place->symbol));
	if (place->symbol.name) {
		place->offset = address + mapping.bias - place->symbol.start;
		TRY(binary_address_of(mapping.binary, address + mapping.bias, &place->address));
	}
	/* The kernel is laid under all its addresses, but most of those are allocated memory. */
	if (!place->symbol.name && mapping.binary->identity.kind == BINARY_KERNEL)
		place->binary = NULL;
	return NULL;
}

uint64_t data_location_bias(const struct thread_view *thread, uint32_t pid, uint64_t address)
{
	if (address >> 63)
		return 0;

	uint64_t shared = address_space_find(thread->user, address).mapping.shared_bias;

	/* Like shared objects, processes are laid far apart by a hash. */
	return (shared ?: hash_u64(hash_u64(pid))) & ~UINT64_C(0xfff);
}
