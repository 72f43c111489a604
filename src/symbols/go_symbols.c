#include "symbols/go_symbols.h"

#include "base/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The words of the header, after its first eight bytes. */
enum { FUNCTION_COUNT, TEXT_START = 2, NAMES_OFFSET, FUNCTIONS_OFFSET = 7, HEADER_WORDS };

static struct cursor cursor_at(struct bytes section, uint64_t base, uint64_t offset)
{
	struct cursor cursor = cursor_over(section.data, section.size);

	cursor_skip(&cursor, base);
	cursor_skip(&cursor, offset);
	return cursor;
}

struct error *go_add_symbols(const struct elf_file *file, struct symbol_table *table)
{
	struct elf_section found = elf_file_section(file, ".gopclntab");

	if (!found.handle)
		found = elf_file_section(file, ".data.rel.ro.gopclntab");

	struct bytes section = elf_section_bytes(&found);
	struct cursor cursor = cursor_at(section, 0, 0);
	uint32_t magic = cursor_u32(&cursor);
	uint64_t header[HEADER_WORDS];

	cursor_skip(&cursor, 3);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u8(&cursor) != sizeof(uint64_t))
		return NULL;
	for (size_t i = 0; i < HEADER_WORDS; i++)
		header[i] = cursor_u64(&cursor);

	uint64_t text = header[TEXT_START] ?: elf_file_section(file, ".text").header.sh_addr;

	/* Starts alternate with the offsets of descriptions. One more start ends the last function.
	 */
	cursor = cursor_at(section, header[FUNCTIONS_OFFSET], 0);
	for (uint64_t left = header[FUNCTION_COUNT], start = cursor_u32(&cursor), end; left;
	     left--, start = end) {
		struct cursor function = cursor_at(section, header[FUNCTIONS_OFFSET],
						   cursor_u32(&cursor) + sizeof(uint32_t));
		struct cursor names =
			cursor_at(section, header[NAMES_OFFSET], cursor_u32(&function));
		const char *name = cursor_string(&names);

		end = cursor_u32(&cursor);
		if (cursor.failed || function.failed || !name[0] || end < start)
			break;
		TRY(symbol_table_add(table, (struct symbol){ text + start, end - start, name }));
	}
	return NULL;
}
