#include "probe/go_code.h"

#include "probe/go_names.h"
#include "probe/instructions.h"
#include "probe/kernel_files.h"

#include <inttypes.h>

/* In instructions. A large frame needs the most, and two of them are branches. */
#define LONGEST_STACK_CHECK 10

/* Whether a program or library has Go's runtime in it, stripped or not. */
static bool go_is_in_file(const struct elf_file *file)
{
	static const char *const sections[] = { ".go.buildinfo", ".gopclntab", ".note.go.buildid" };
	static const char magic[] = "\xff Go buildinf:";
	char start[sizeof(magic) - 1];

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (elf_file_section(file, sections[i]).handle)
			return true;
	}
	/* For a file without section headers: Go's linker starts a segment with .go.buildinfo. */
	vec_for_each(segment, &file->segments) {
		if (elf_file_read(file, segment->offset, start, sizeof(start)) &&
		    memcmp(start, magic, sizeof(start)) == 0)
			return true;
	}
	return false;
}

static const struct go_layout *layout_of(struct image *image)
{
	struct go_layout *layout = &image->go;

	if (layout->is_known)
		return layout;
	layout->is_known = true;
	if (!image_is_user(image) || !go_is_in_file(elf_code_file(image->code)))
		return layout;

	const struct symbol *start = kernel_symbol(image->symbols, "runtime.text");
	const struct symbol *end = kernel_symbol(image->symbols, "runtime.etext");

	layout->start = start && end ? start->start : 0;
	layout->end = start && end ? end->start : UINT64_MAX;
	/* A stripped binary has names only from Go 1.18 on, which uses registers. */
	layout->uses_registers = !start || kernel_symbol(image->symbols, "runtime.goexit" GO_ABI0);
	return layout;
}

bool go_is_at(struct image *image, uint64_t address)
{
	const struct go_layout *layout = layout_of(image);

	return address >= layout->start && address < layout->end;
}

bool go_returns_in_registers(struct image *image, uint64_t address)
{
	const struct symbol *function = symbol_table_at(image->symbols, address);

	return layout_of(image)->uses_registers && function && !ends_with(function->name, GO_ABI0);
}

static const char *name_at(struct image *image, uint64_t address)
{
	const struct symbol *symbol = symbol_table_at(image->symbols, address);

	return symbol ? symbol->name : "code without a name";
}

/* Whether the straight run of code from an address leads to a call of runtime.morestack. */
static bool grows_stack(struct image *image, const struct function_code *code, uint64_t address)
{
	for (const struct instruction *at = function_code_at(code, address);
	     at && at <= vec_last(&code->instructions); at++) {
		if (at->target || at->is_call || at->is_return)
			return at->is_call &&
			       starts_with(name_at(image, at->target), "runtime.morestack");
	}
	return false;
}

/* Gives `entry` if the function has no check. */
static uint64_t stack_check_end(struct image *image, const struct function_code *code,
				uint64_t entry)
{
	for (size_t i = 0; i < LONGEST_STACK_CHECK && i + 1 < code->instructions.count; i++) {
		const struct instruction *at = &code->instructions.items[i];

		if (at->target && !grows_stack(image, code, at->target))
			break;
		if (at->target)
			entry = at[1].address;
	}
	return entry;
}

/*
 * The compiler makes wrappers that adapt a calling convention, or that pass type arguments to a
 * generic function. In a stripped binary, only the call tells one from the function itself.
 */
static bool wraps_another_site(struct site_search *search, const struct symbol *function,
			       const struct function_code *code)
{
	if (strstr(function->name, GO_SHAPE))
		return false;
	vec_for_each(instruction, &code->instructions) {
		if (!instruction->target ||
		    instruction->target - function->start < function->size ||
		    !go_names_equal(function->name, name_at(search->image, instruction->target)))
			continue;
		vec_for_each(site, &search->sites) {
			if (site->address == instruction->target)
				return true;
		}
	}
	return false;
}

static struct error *find_returns(struct image *image, const struct symbol *function,
				  const struct function_code *code, u64_vec *addresses)
{
	if (code->decoded_end - function->start < function->size)
		return error_failed("the disassembler does not know the instruction at +%" PRIu64,
				    code->decoded_end - function->start);
	vec_for_each(instruction, &code->instructions) {
		const struct instruction *target = function_code_at(code, instruction->target);

		if (instruction->is_return)
			TRY(vec_push(addresses, instruction->address));
		if (target && target->address != instruction->target)
			return error_failed("the disassembler is out of step at +%" PRIu64,
					    target->address - function->start);
		if (instruction->target && !target && !instruction->is_call)
			return error_failed("it leaves by a jump to %s; probe that",
					    name_at(image, instruction->target));
	}
	return addresses->count ? NULL : error_failed("it has none");
}

static struct error *return_addresses(struct site_search *search, const struct site *site,
				      u64_vec *addresses)
{
	const struct symbol *function = symbol_table_at(search->image->symbols, site->address);
	AUTO(function_code_deinit) struct function_code code = { 0 };

	if (!function || function->start != site->address)
		return error_failed("no function is known to start there");
	TRY(function_code_read(search->image, function, &code));
	if (wraps_another_site(search, function, &code))
		return NULL;
	return find_returns(search->image, function, &code, addresses);
}

struct error *go_site_addresses(struct site_search *search, const struct site *site,
				u64_vec *addresses)
{
	const struct symbol *function = symbol_table_at(search->image->symbols, site->address);
	AUTO(function_code_deinit) struct function_code code = { 0 };

	if (search->specification->is_return)
		return error_context(return_addresses(search, site, addresses),
				     "cannot find the return instructions of %s, and any other "
				     "return probe crashes Go",
				     site->function);
	if (!function || function->start != site->address || search->specification->is_absolute)
		return vec_push(addresses, site->address);

	struct error *error = function_code_read(search->image, function, &code);

	if (error && !search->has_noticed_entry)
		notice(search->notices,
		       "a call of %s counts twice if its stack grows, since Go's stack check "
		       "cannot be skipped: %s",
		       site->function, error->message);
	search->has_noticed_entry |= error != NULL;
	TRY(error_tolerate(error));
	if (wraps_another_site(search, function, &code))
		return NULL;
	return vec_push(addresses, stack_check_end(search->image, &code, site->address));
}

struct error *go_check_definition(const struct probe_definition *definition)
{
	struct probe_target target = { .path = definition->path };
	AUTO(image_deinit) struct image image = { .target = &target };
	OWNED(elf_file) *file = NULL;

	if (definition->is_return && definition->path)
		TRY(error_tolerate(elf_file_open(definition->path, &file)));
	if (!file || !go_is_in_file(file))
		return NULL;
	TRY(image_open(&image));
	if (!go_is_at(&image, image_address_of(&image, definition->place)))
		return NULL;
	return error_failed("%s:%s replaces a return address, which crashes Go programs such as "
			    "%s; define it again with this kymo, as FUNCTION%%return",
			    definition->group, definition->event, definition->path);
}
