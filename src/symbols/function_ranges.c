/* libdw splits .eh_frame into entries but does not expose their ranges, so we decode those. */
#include "symbols/function_ranges.h"

#include "base/cursor.h"
#include "base/map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <endian.h>

#define FORMAT_MASK 0x0f

struct eh_frame {
	const struct elf_file *file;
	const uint8_t *bytes;
	uint64_t address;
	struct map encodings; /* offset of a CIE -> 1 + the encoding of its FDEs' addresses */
};

static struct cursor cursor_in(const struct eh_frame *frame, const uint8_t *start, size_t size)
{
	struct cursor cursor = cursor_over(start, size);

	cursor.swap =
		(frame->file->header.e_ident[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);
	return cursor;
}

static uint64_t read_value(const struct eh_frame *frame, struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		if (frame->file->header.e_ident[EI_CLASS] == ELFCLASS32)
			return cursor_u32(cursor);
		return cursor_u64(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int64_t)(int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

static uint8_t address_encoding(const struct eh_frame *frame, const Dwarf_CIE *cie)
{
	struct cursor data = cursor_in(frame, cie->augmentation_data, cie->augmentation_data_size);

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_u8(&data);
		if (*letter == 'P')
			read_value(frame, &data, cursor_u8(&data));
		else if (*letter == 'L')
			cursor_u8(&data);
	}
	return DW_EH_PE_absptr;
}

static struct error *add_function(const struct eh_frame *frame, const Dwarf_FDE *fde,
				  address_ranges *ranges)
{
	uint8_t encoding = (uint8_t)(map_get(&frame->encodings, fde->CIE_pointer) - 1);
	struct cursor cursor = cursor_in(frame, fde->start, (size_t)(fde->end - fde->start));
	uint64_t start = read_value(frame, &cursor, encoding);
	uint64_t size = read_value(frame, &cursor, encoding);
	unsigned base = encoding & ~FORMAT_MASK;

	if (cursor.failed || (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel))
		return NULL;
	if (base == DW_EH_PE_pcrel)
		start += frame->address + (uint64_t)(fde->start - frame->bytes);
	return address_ranges_add(ranges, (struct address_range){ start, start + size, 0 });
}

static struct error *add_functions(struct eh_frame *frame, Elf_Data *data, address_ranges *ranges)
{
	const unsigned char *ident = frame->file->header.e_ident;
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next; dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0;
	     at = next) {
		if (dwarf_cfi_cie_p(&entry))
			TRY(map_put(&frame->encodings, at,
				    1U + address_encoding(frame, &entry.cie)));
		else
			TRY(add_function(frame, &entry.fde, ranges));
	}
	return NULL;
}

struct error *function_ranges_load(const struct elf_file *file, address_ranges *ranges)
{
	struct elf_section section = elf_file_section(file, ".eh_frame");
	Elf_Data *data = section.handle ? elf_rawdata(section.handle, NULL) : NULL;

	if (!data || !data->d_buf)
		return NULL;

	struct eh_frame frame = { file, data->d_buf, section.header.sh_addr, { 0 } };
	struct error *error = add_functions(&frame, data, ranges);

	map_deinit(&frame.encodings);
	address_ranges_sort(ranges);
	return error;
}
