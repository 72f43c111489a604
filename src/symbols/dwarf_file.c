#include "symbols/dwarf_file.h"

#include <libdeflate.h>

#define GREATEST_DEFLATE_RATIO 1032

/* Makes a section look to libdw as if it had never been compressed. If that fails, libdw will try.
 */
static void inflate_section(struct dwarf_file *file, struct libdeflate_decompressor *decompressor,
			    Elf_Scn *section, GElf_Shdr header)
{
	size_t skipped = gelf_fsize(file->mapped, ELF_T_CHDR, 1, EV_CURRENT);
	GElf_Chdr packing;

	if (!gelf_getchdr(section, &packing) || packing.ch_type != ELFCOMPRESS_ZLIB ||
	    error_tolerate(vec_reserve(&file->inflated, 1)))
		return;

	Elf_Data *data = elf_getdata(section, NULL);

	if (!data || data->d_size < skipped ||
	    packing.ch_size / GREATEST_DEFLATE_RATIO > data->d_size)
		return;

	AUTO_FREE void *contents = malloc(packing.ch_size ?: 1);

	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	if (!contents ||
	    libdeflate_zlib_decompress(decompressor, (uint8_t *)data->d_buf + skipped,
				       data->d_size - skipped, contents, packing.ch_size,
				       NULL) != LIBDEFLATE_SUCCESS ||
	    !gelf_update_shdr(section, &header))
		return;
	data->d_type = ELF_T_BYTE;
	data->d_size = packing.ch_size;
	data->d_buf = file->inflated.items[file->inflated.count++] = TAKE(contents);
}

static void inflate_sections(struct dwarf_file *file)
{
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     decompressor && (section = elf_nextscn(file->mapped, section));) {
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_COMPRESSED))
			inflate_section(file, decompressor, section, header);
	}
	libdeflate_free_decompressor(decompressor);
}

struct dwarf_file dwarf_file_open(const struct elf_file *file)
{
	struct dwarf_file opened = { 0 };

	/* It is mapped, since DWARF can be gigabytes and we read little. */
	if (file->fd >= 0)
		opened.mapped = elf_begin(file->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (opened.mapped)
		inflate_sections(&opened);
	opened.dwarf = dwarf_begin_elf(opened.mapped ?: file->elf, DWARF_C_READ, NULL);
	return opened;
}

void dwarf_file_close(struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	elf_end(file->mapped);
	vec_for_each(contents, &file->inflated)
		free(*contents);
	vec_deinit(&file->inflated);
}
