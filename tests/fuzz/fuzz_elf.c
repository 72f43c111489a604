/* A binary: its symbols, the bounds of its functions, and unwinding by its CFI. */
#include "harness.h"
#include "symbols/embedded_elf.h"
#include "unwind/unwinder.h"

#define CODE_START 0x400000
#define STACK_START 0x7000000
#define STACK_WORDS 32
#define PLACES 6 /* few, since analysing instructions takes most of the time */

static bool find_code(const void *space, uint64_t address, struct code_region *region)
{
	*region = *(const struct code_region *)space;
	return region->start <= address && address < region->end;
}

/* The registers point into the stack, whose words point into the code and the stack by turns. */
static void unwind_from(struct unwinder *unwinder, const struct code_region *region, uint64_t pc)
{
	const struct arch *arch = unwinder->rules.arch;
	uint64_t registers[ARCH_MAX_REGISTERS];
	uint64_t stack[STACK_WORDS];
	size_t count = 0;

	for (uint64_t rest = arch->sampled_registers; rest; rest &= rest - 1) {
		unsigned number = arch->dwarf_number[__builtin_ctzll(rest)];

		registers[count++] = number == arch->pc || number == arch->link ? pc :
				     number == arch->sp				? STACK_START :
										  STACK_START + 16;
	}
	for (size_t i = 0; i < STACK_WORDS; i++)
		stack[i] = i % 2 ? pc + i : STACK_START + (i + 4) * sizeof(uint64_t);

	struct sample_fields sample = {
		.misc = PERF_RECORD_MISC_USER,
		.user_registers = { PERF_SAMPLE_REGS_ABI_64, arch->sampled_registers, registers },
		.stack = { (const uint8_t *)stack, sizeof(stack) },
	};
	struct code_map code = { .find = find_code, .space = region };
	AUTO_FREE u64_vec addresses = { 0 };
	enum unwind_outcome outcome;

	allow_refusal(unwind(unwinder, &sample, &code, &addresses, &outcome));
}

static void open_inside_archive(const uint8_t *data, size_t size)
{
	static const uint8_t first_page[4 * KIB];
	struct path path;
	AUTO_CLOSE int fd = input_as_file(first_page, sizeof(first_page), &path);
	OWNED(elf_file) *file = NULL;

	REQUIRE(!file_write(fd, (struct bytes){ data, size }));
	allow_refusal(embedded_elf_open(path.text, sizeof(first_page), &file));
	REQUIRE(!file || file->image_offset == sizeof(first_page));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct search_paths search = { 0 };
	struct path path;
	AUTO_CLOSE __attribute__((unused)) int fd = input_as_file(data, size, &path);
	struct binary_identity identity = { .kind = BINARY_ELF, .path = path.text };
	OWNED(binary) *binary = NULL;
	AUTO_FREE symbol_matches matches = { 0 };
	AUTO(unwinder_deinit) struct unwinder unwinder = { 0 };

	open_inside_archive(data, size);
	REQUIRE(!binary_create(&identity, &search, NULL, &binary));
	allow_refusal(binary_find_symbol(binary, "leaf", &matches));
	if (!binary_file(binary))
		return 0;

	const GElf_Ehdr *header = &binary_file(binary)->header;
	struct code_region region = { CODE_START, CODE_START + size, -CODE_START, binary };

	unwinder_init(&unwinder, arch_by_machine(header->e_machine) ?: &arch_x86_64);
	/* In the seeds, addresses equal offsets, and the code lies around the entry point. */
	for (uint64_t i = 0; i < PLACES; i++) {
		uint64_t offset = header->e_entry - 32 + 23 * i;
		struct symbol_match match;

		allow_refusal(binary_symbol_at_offset(binary, offset, &match));
		unwind_from(&unwinder, &region, CODE_START + offset);
	}
	return 0;
}
